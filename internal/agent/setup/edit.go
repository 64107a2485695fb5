package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const (
	byteOrderMark = "\ufeff"
	// signature is in every file that is wholly ours.
	signature = "Written by `starter setup`"
)

// edit is our part of one file. Its functions map the old text to the new,
// where "" stands for no file.
type edit struct {
	path, what  string
	add, remove func(old string) (string, error)
	// byHand tells the user how to make the edit, if setup cannot.
	byHand string
}

func (e edit) fix(remove bool) string {
	if e.byHand == "" || remove {
		return "Mend or move the file, then run `starter setup` again."
	}
	return "Mend the file and run `starter setup` again, or by hand: " + e.byHand
}

// ownFile is a file that holds nothing of the user's.
func ownFile(path, what, content string) edit {
	replaceWith := func(text string) func(string) (string, error) {
		return func(old string) (string, error) {
			switch {
			case old == "" || strings.Contains(old, signature):
				return text, nil
			case text == "":
				return old, nil
			}
			return "", errors.New("it was not written by setup")
		}
	}
	return edit{path: path, what: what, add: replaceWith(content), remove: replaceWith("")}
}

// preview gives the file's new text, with its byte order mark and line ends kept.
func (e edit) preview(remove bool) (changed bool, text string, err error) {
	data, err := os.ReadFile(e.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, "", err
	}
	old, marked := strings.CutPrefix(string(data), byteOrderMark)
	crlf := strings.Contains(old, "\r\n") && strings.Count(old, "\r\n") == strings.Count(old, "\n")
	if crlf {
		old = strings.ReplaceAll(old, "\r\n", "\n")
	}
	change := e.add
	if remove {
		change = e.remove
	}
	if text, err = change(old); err != nil || text == old {
		return false, "", err
	}
	if crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if marked && text != "" {
		text = byteOrderMark + text
	}
	// A read-only file is most often managed by another tool.
	if info, err := os.Stat(e.path); err == nil && info.Mode()&0o200 == 0 {
		return false, "", errors.New("it is read-only")
	}
	return true, text, nil
}

func (e edit) apply(remove bool) error {
	changed, text, err := e.preview(remove)
	if !changed {
		return err
	}
	// A symlinked dotfile stays a link, and the file behind it changes.
	path := e.path
	if _, err := os.Readlink(path); err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	} else if text == "" || strings.TrimSpace(text) == "{}" {
		err := os.Remove(path)
		if dir := filepath.Dir(path); filepath.Base(dir) == "rouse" {
			// It fails while anything is left in there.
			_ = os.Remove(dir)
		}
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(path)), renameio.WithExistingPermissions())
}
