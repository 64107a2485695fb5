package home

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
)

// Compact frees the disk blocks that a finished task does not need. Each small
// file takes a whole block, so the request and the exit record become one JSON
// object with both names. A reader of either ignores the other's fields, so no
// reader has to know whether this has happened.
func (d TaskDir) Compact() error {
	exit, err := Read[map[string]json.RawMessage](d, ExitFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	both, requestErr := Read[map[string]json.RawMessage](d, RequestFile)
	if err := errors.Join(err, requestErr); err != nil {
		return err
	}
	// Only a job with no exit record has to be found by its process.
	_ = os.Remove(d.Path(JobFile))
	for field, value := range exit {
		if _, taken := both[field]; taken {
			// They are one already, or cannot be.
			return nil
		}
		both[field] = value
	}
	if err := Publish(d, RequestFile, both); err != nil {
		return err
	}
	link := d.Path(ExitFile + ".link")
	if err := os.Link(d.Path(RequestFile), link); err != nil {
		return err
	}
	return os.Rename(link, d.Path(ExitFile))
}
