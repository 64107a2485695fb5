package local

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/task"
)

// Secrets is a parts.Host's Secrets: the secrets in a task's environment, commands
// and .env files, and the labelled values in its log.
func (m *Machine) Secrets(id task.ID) []string {
	if id.Validate() != nil {
		return nil
	}
	dir := m.home.Task(id)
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

// Retire deletes a task's saved environment and stops watching its workspace.
// Call it once the task is done and waits for no decision. The secrets that the
// log holds anyway are kept, so that the log can still be masked.
func (m *Machine) Retire(id task.ID) error {
	if err := id.Validate(); err != nil {
		return err
	}
	m.workspace.Release(id)
	dir := m.home.Task(id)
	if !dir.Has(home.CallerFile) {
		return nil
	}
	if locale := localeOf(dir); encodingOf(locale) != nil {
		if err := home.Publish(dir, localeFile, locale); err != nil {
			return err
		}
	}
	logged, err := secretsInLog(dir, m.Secrets(id))
	if err != nil {
		return err
	}
	if len(logged) > 0 {
		err = home.Publish(dir, home.SecretsFile, logged)
	} else {
		err = os.RemoveAll(dir.Path(home.SecretsFile))
	}
	if err != nil {
		return err
	}
	if dir.Has(home.ExitFile) {
		// Only a job with no exit record has to be found by its process, and the file takes a whole block.
		_ = os.Remove(dir.Path(home.JobFile))
	}
	return errors.Join(os.Remove(dir.Path(home.CallerFile)), os.RemoveAll(dir.Path(searchFile)))
}

func secretsInLog(dir home.TaskDir, secrets []string) ([]string, error) {
	if len(secrets) == 0 {
		return nil, nil
	}
	log, err := os.Open(dir.Path(home.LogFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer log.Close()
	return secret.InLog(log, secrets, secret.Format{Encoding: encodingOf(localeOf(dir))})
}
