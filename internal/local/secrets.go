package local

import (
	"os"
	"slices"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

// Secrets is a parts.Host's Secrets: the secrets in a task's environment, commands
// and .env files, and the labelled values in its log.
func (m *Machine) Secrets(id task.ID) []string {
	dir := m.Dir(id)
	request, _ := dir.Request()
	spec := request.Spec
	secrets := secret.InArgv(slices.Concat(spec.Argv, spec.Contract.Probes, spec.Contract.OnlyIf, []string{spec.Delivery.Apply}))
	kept, _ := home.Read[[]string](dir, home.SecretsFile)
	secrets = slices.Concat(secrets, secretsAround(spec), kept)
	caller, err := dir.Caller()
	if err != nil {
		// The task is retired, so all that its log holds is among the kept ones.
		return append(secret.InEnv(m.options.Env), secrets...)
	}
	return slices.Concat(secret.InEnv(caller.Env), secrets, recognisedIn(dir))
}

func secretsInLog(dir home.TaskDir, secrets []string) ([]string, error) {
	if len(secrets) == 0 || !dir.Has(home.LogFile) {
		return nil, nil
	}
	log, err := os.Open(dir.Path(home.LogFile))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return secret.InLog(log, secrets, secret.Format{Encoding: encodingOf(localeOf(dir))})
}
