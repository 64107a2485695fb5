package daemon

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/machine/workspace"
	"github.com/rouse/rouse/internal/output/secret"
	"github.com/rouse/rouse/internal/output/terminal"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

const (
	previewBytes = 32 << 10
	// A larger file is not compared, and a result is read only this far.
	maxComparedBytes = 256 << 10
	maxComparedFiles = 20
	// maxDiffBytes is for each file, so that a large change hides no other.
	maxDiffBytes   = 12 << 10
	compareTimeout = 5 * time.Second
)

func (d *Daemon) preview(ctx context.Context, r api.PreviewRequest) (preview api.Previewed, err error) {
	t, err := d.calls.Find(ctx, r.TaskRequest)
	if err != nil {
		return preview, err
	}
	masker := secret.NewMasker(d.secrets(t.ID))
	// Masking comes before the cut, which could otherwise leave half of a secret.
	shown := func(text string) string { return terminal.Start(masker.Clean(text), previewBytes) }
	result, size, err := readStart(d.Home.Task(t.ID).Path(), home.ResultFile)
	if err != nil {
		exact, _ := d.tasks.Result(ctx, t.ID)
		result, size = []byte(exact[:min(len(exact), maxComparedBytes)]), int64(len(exact))
	}
	if preview.ResultBytes = size; isText(result) {
		preview.Result = shown(string(result))
	}
	if len(r.Files) > 0 {
		preview.Files, preview.Commit = d.compare(ctx, t, r.Files, masker)
	}
	return preview, nil
}

// compare gives each file a diff, or the reason for having none. The files are named from the repository's root.
// It does not use `git diff`, which runs the filters that a repository's config names.
func (d *Daemon) compare(ctx context.Context, t task.Task, files []string, masker *secret.Masker) (diffs []api.FileDiff, commit string) {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	dir, _ := filepath.EvalSymlinks(t.Dir)
	root, inGit := workspace.Root(dir)
	env := d.setting(t.ID).env.Filter(func(name string) bool { return name == "PATH" || name == "HOME" || name == "DEVELOPER_DIR" })
	git := func(args ...string) ([]byte, bool) {
		// A partial clone would fetch what it lacks, by a program that its config names.
		out, err := program.Command{Argv: append([]string{"git"}, args...), Dir: root, Env: env.With("GIT_NO_LAZY_FETCH", "1").With("GIT_ALLOW_PROTOCOL", "")}.Run(ctx)
		return out.Stdout, err == nil
	}
	if inGit = inGit && dir != "" && t.AtHome(); inGit {
		head, _ := git("rev-parse", "--verify", "--short", "HEAD@{"+t.CreatedAt.UTC().Format("2006-01-02 15:04:05 -0700")+"}")
		commit = strings.TrimSpace(string(head))
	}
	for i, name := range files {
		file := api.FileDiff{Name: masker.Clean(name)}
		if unquoted, err := strconv.Unquote(name); err == nil {
			name = unquoted
		}
		switch {
		case commit == "":
			file.Remark = "Not compared: there is no commit to compare it with."
		case i >= maxComparedFiles:
			file.Remark = fmt.Sprintf("Not compared: only %d files are.", maxComparedFiles)
		default:
			before, committed := git("cat-file", "blob", commit+":"+name)
			if file.Diff, file.Remark = diffOf(before, committed, root, name, masker); ctx.Err() != nil {
				file.Diff, file.Remark = "", "Not compared: git took too long."
			}
		}
		diffs = append(diffs, file)
	}
	return diffs, commit
}

func diffOf(before []byte, committed bool, root, name string, masker *secret.Masker) (diff, remark string) {
	now, size, err := readStart(root, name)
	switch {
	case err != nil && !os.IsNotExist(err):
		return "", "Not compared: it is no regular file, or cannot be read."
	case err != nil && !committed:
		return "", "It is gone, and the commit does not have it."
	case max(int64(len(before)), size) > maxComparedBytes:
		return "", fmt.Sprintf("Not compared: it has over %d KiB.", maxComparedBytes>>10)
	case !isText(before) || !isText(now):
		return "", "Not compared: it is not text."
	case !committed:
		remark = "The commit does not have it, so this is all of it as it is now. "
	}
	// Each side is masked whole, since a hunk may hold only the middle of a key.
	clean := func(content []byte) string {
		if len(content) == 0 {
			return ""
		}
		return masker.Clean(string(bytes.TrimRight(content, "\r\n"))) + "\n"
	}
	diff = strings.TrimPrefix(udiff.Unified("", "", clean(before), clean(now)), "--- \n+++ \n")
	switch {
	case diff == "" && committed:
		remark = "Its text is now that of the commit."
	case len(diff) > maxDiffBytes:
		diff, remark = terminal.Start(diff, maxDiffBytes), remark+"Only the start of its changes is shown."
	}
	return diff, strings.TrimSpace(remark)
}

// readStart reads the start of a regular file within dir. A job may have put a link or a pipe in its place.
func readStart(dir, name string) (start []byte, size int64, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	start, err = io.ReadAll(io.LimitReader(file, maxComparedBytes))
	return start, info.Size(), err
}

func isText(content []byte) bool { return bytes.IndexByte(content, 0) < 0 }
