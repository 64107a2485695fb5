package embedded

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"

	persistence "go.temporal.io/server/api/persistence/v1"
	"google.golang.org/protobuf/proto"

	"github.com/rouse/rouse/task"
)

// addSearchAttributes gives each of Rouse's search attributes a free column of
// its type. It edits the namespace before the server boots, since a running
// server would refuse them until its next look at the namespace, a minute later.
func (s store) addSearchAttributes(ctx context.Context) error {
	db, err := sql.Open("sqlite", "file:"+uriPath(s.path(executions))+"?_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	defer db.Close()
	var data []byte
	if err := db.QueryRowContext(ctx, "SELECT data FROM namespaces WHERE name = ?", namespace).Scan(&data); err != nil {
		return err
	}
	var detail persistence.NamespaceDetail
	if err := proto.Unmarshal(data, &detail); err != nil {
		return err
	}
	aliases := map[string]string{}
	maps.Copy(aliases, detail.GetConfig().GetCustomSearchAttributeAliases())
	had := slices.Collect(maps.Values(aliases))
	for _, name := range slices.Sorted(maps.Keys(task.SearchAttributes)) {
		for i := 1; !slices.Contains(had, string(name)); i++ {
			if column := fmt.Sprintf("%s%02d", task.SearchAttributes[name], i); aliases[column] == "" {
				aliases[column] = string(name)
				break
			}
		}
	}
	if len(aliases) == len(had) {
		return nil
	}
	detail.Config.CustomSearchAttributeAliases = aliases
	if data, err = proto.Marshal(&detail); err == nil {
		_, err = db.ExecContext(ctx, "UPDATE namespaces SET data = ? WHERE name = ?", data, namespace)
	}
	return err
}
