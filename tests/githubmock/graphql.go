//go:build outside

package githubmock

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// pullRequest answers the GraphQL queries of `gh pr checks` and `gh pr view` about pull request 7.
func (s *Server) pullRequest(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var asked struct{ Query string }
	_ = json.NewDecoder(r.Body).Decode(&asked)
	scene := s.script.Scene(s.head(), 1)
	contexts := []object{}
	for _, run := range scene.Runs {
		for _, job := range run.Jobs {
			contexts = append(contexts, object{"__typename": "CheckRun", "name": job.Name, "status": "COMPLETED", "conclusion": strings.ToUpper(job.State)})
		}
	}
	pull := object{
		"id": "PR_7", "number": 7, "state": "OPEN", "headRefName": Branch, "headRefOid": cmp.Or(scene.Head, s.head()),
		"statusCheckRollup": object{"nodes": []object{{"commit": object{"statusCheckRollup": object{"contexts": object{"nodes": contexts}}}}}},
	}
	data := object{"node": pull, "repository": object{"pullRequest": pull, "pullRequests": object{"nodes": []object{pull}}}}
	if strings.Contains(asked.Query, "__type(") {
		// gh asks which fields this server has.
		data = object{}
	}
	s.reply(w, r, object{"data": data})
}
