package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rouse/rouse/internal/engine/apply"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/internal/plumbing/request"
	"github.com/rouse/rouse/parts"
	"github.com/rouse/rouse/task"
)

const (
	// conflictWord, as the start of its last line of output, is how a command declines.
	conflictWord = "conflict"
	// maxKeyEnvBytes keeps the keys well under the kernel's limit on an environment.
	maxKeyEnvBytes = 8 << 10
)

func (j job) applyByCommand(ctx context.Context, input ApplyInput) error {
	stdin, err := json.Marshal(input)
	if err != nil {
		return err
	}
	env := j.dir.TaskEnv(j.env)
	for key, value := range input.Keys {
		if len(value) <= maxKeyEnvBytes && !strings.ContainsRune(value, 0) {
			env = env.With(keyVariable(key), value)
		}
	}
	out, err := program.Command{Name: "the command", Argv: j.asCaller(env.Pipefail(j.spec.Delivery.Apply)), Dir: j.spec.Dir, Env: env, Stdin: append(stdin, '\n')}.Run(ctx)
	// Tools print their progress on stdout and their last words on stderr, so that comes last.
	output := strings.Trim(strings.TrimRight(string(out.Stdout), "\n")+"\n"+string(out.Stderr), "\n")
	if errors.Is(err, context.DeadlineExceeded) {
		return &apply.OutputError{Err: fmt.Errorf("it was stopped after %s, and %w", applyTimeout, parts.ErrCutShort), Output: output}
	}
	word, why, _ := strings.Cut(program.LastLine(out.Stdout), ":")
	if word == conflictWord {
		return apply.Conflict(why)
	}
	if exit, ok := errors.AsType[*program.ExitError](err); ok {
		ended := fmt.Errorf("the command ended with exit status %d", exit.Code)
		if exit.Code < 0 {
			ended = errors.New("the command was ended by a signal")
		}
		err = &apply.OutputError{Err: ended, Output: output}
	}
	return mayHaveWritten(err)
}

// mayHaveWritten keeps a failure from being tried again.
func mayHaveWritten(err error) error {
	if err == nil {
		return nil
	}
	return task.Permanent(err)
}

// keyVariable names the variable that holds a checked key: doc.version is ROUSE_KEY_DOC_VERSION.
func keyVariable(key string) string {
	return "ROUSE_KEY_" + strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToUpper(r)
		}
		return '_'
	}, key)
}

func (j job) applyOverHTTP(ctx context.Context, input ApplyInput, token string) error {
	result, err := readResult(j.dir, task.MaxExactResultBytes)
	if err != nil {
		return task.Permanent(fmt.Errorf("%w: apply it with a command, which gets the file", err))
	}
	return post(ctx, j.spec.Delivery.Apply, token, input, string(result))
}

func post(ctx context.Context, address, token string, input ApplyInput, result string) error {
	if !utf8.ValidString(result) {
		return task.Permanent(errors.New("the result is not UTF-8 text: apply it with a command, which gets the file"))
	}
	input.Result = result
	body, err := json.Marshal(input)
	if err != nil {
		return err
	}
	// No Idempotency-Key: with one, net/http would send the request again by itself.
	header := http.Header{"Content-Type": {"application/json"}, "Rouse-Task": {string(input.ID)}}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return apply.AnswerOf(request.Do(ctx, request.Request{Method: http.MethodPost, URL: address, Header: header, Body: body}))
}
