package local

import (
	"context"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/plumbing/dotenv"
	"github.com/rouse/rouse/task"
)

const (
	// searchFile records the search of a long log for labelled values. It only saves work.
	searchFile = "search.json"
	// worthRecording is the amount of output that costs more to search again than to record.
	worthRecording = 256 << 10
	searchEvery    = 250 * time.Millisecond
)

// A search is the labelled values in a job's output, up to an offset.
type search struct {
	Offset int64    `json:"offset"`
	Values []string `json:"values"`
}

// recognisedIn returns the labelled values anywhere in a task's log, so that they
// stay masked where they come again without their labels.
func recognisedIn(dir home.TaskDir) []string {
	before, _ := home.Read[search](dir, searchFile)
	recogniser := secret.Recogniser{Values: before.Values}
	log := home.LogFollower{Dir: dir, Offset: before.Offset}
	// Whoever goes on to show the log reports that it cannot be read.
	_ = log.CopyTo(&recogniser)
	values, again := recogniser.Finish()
	if offset := log.Offset - int64(again); offset-before.Offset >= worthRecording && dir.Has(home.CallerFile) {
		_ = home.Publish(dir, searchFile, search{Offset: offset, Values: asText(recogniser.Values, dir)})
	}
	return values
}

// watchForSecrets keeps what the job's .env files hold now, since a job may
// delete them. It then searches the log as it grows, until ctx ends, so that
// little is left to search between the job's exit and its notice.
func (j job) watchForSecrets(ctx context.Context) {
	secrets := slices.Concat(
		secretsAround(j.spec),
		secret.InDotenv(dotenv.Below(j.spec.Dir)),
		// A script has many variables that are no secrets, so there only the names count.
		secret.InEnv(dotenv.Loaded(j.spec.Dir, j.spec.Argv)),
	)
	if len(secrets) > 0 {
		kept, _ := home.Read[[]string](j.dir, home.SecretsFile)
		// Should this fail, the files are still read again at the job's end.
		_ = home.Post(j.dir, home.SecretsFile, slices.Compact(slices.Sorted(slices.Values(append(kept, asText(secrets, j.dir)...)))))
	}
	go func() {
		ticks := time.Tick(searchEvery)
		for searched := int64(0); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			// The log's cap makes it shrink, too.
			if size := logSize(j.dir); size < searched || size-searched >= worthRecording {
				recognisedIn(j.dir)
				searched = size
			}
		}
	}()
}

func logSize(dir home.TaskDir) int64 {
	info, err := os.Stat(dir.Path(home.LogFile))
	if err != nil {
		return 0
	}
	return info.Size()
}

func secretsAround(spec task.Spec) []string {
	return secret.InDotenv(dotenv.Around(spec.Dir, spec.Argv))
}

// asText decodes the secrets that are not UTF-8, since a JSON file cannot hold those.
func asText(secrets []string, dir home.TaskDir) []string {
	format := secret.Format{Encoding: encodingOf(localeOf(dir))}
	texts := slices.Clone(secrets)
	for i, secret := range secrets {
		if !utf8.ValidString(secret) {
			texts[i] = format.Decode(secret)
		}
	}
	return texts
}
