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
	compareTimeout   = 5 * time.Second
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
	if t.AtHome() && len(r.Files) > 0 {
		preview.Diff, preview.Commit = d.compare(ctx, t, r.Files[:min(len(r.Files), maxComparedFiles)], masker)
		preview.Diff = terminal.Start(preview.Diff, previewBytes)
	}
	return preview, nil
}

// compare does not use `git diff`, which runs the filters that a repository's config names.
// The files are named from the repository's root. What git does not have is left out, and is no error.
func (d *Daemon) compare(ctx context.Context, t task.Task, files []string, masker *secret.Masker) (diff, commit string) {
	ctx, cancel := context.WithTimeout(ctx, compareTimeout)
	defer cancel()
	dir, _ := filepath.EvalSymlinks(t.Dir)
	root, found := workspace.Root(dir)
	if !found {
		return "", ""
	}
	env := d.setting(t.ID).env.Filter(func(name string) bool { return name == "PATH" || name == "HOME" || name == "DEVELOPER_DIR" })
	git := func(args ...string) ([]byte, bool) {
		// A partial clone would fetch what it lacks, by a program that its config names.
		out, err := program.Command{Argv: append([]string{"git"}, args...), Dir: root, Env: env.With("GIT_NO_LAZY_FETCH", "1").With("GIT_ALLOW_PROTOCOL", "")}.Run(ctx)
		return out.Stdout, err == nil
	}
	head, found := git("rev-parse", "--short", "HEAD@{"+t.CreatedAt.UTC().Format("2006-01-02 15:04:05 -0700")+"}")
	if !found {
		return "", ""
	}
	commit = strings.TrimSpace(string(head))
	// Each side is masked whole, since a hunk may hold only the middle of a key.
	clean := func(content []byte) string { return masker.Clean(string(content)) + "\n" }
	for _, name := range files {
		path := name
		if unquoted, err := strconv.Unquote(name); err == nil {
			path = unquoted
		}
		before, found := git("cat-file", "blob", fmt.Sprintf("%s:%s", commit, path))
		now, size, err := readStart(root, path)
		if !found || (err != nil && !os.IsNotExist(err)) || max(int64(len(before)), size) > maxComparedBytes || !isText(before) || !isText(now) {
			continue
		}
		after := ""
		if err == nil {
			after = clean(bytes.TrimRight(now, "\r\n"))
		}
		label := masker.Clean(name)
		diff += udiff.Unified(label, label, clean(bytes.TrimRight(before, "\r\n")), after)
	}
	return diff, commit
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
