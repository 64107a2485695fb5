package client

import (
	"context"
	"errors"
	"io"

	"github.com/rouse/rouse/internal/api"
)

// CopyLog copies a job's masked log. If the worker restarts meanwhile, it goes
// on from where it was.
func (c Client) CopyLog(ctx context.Context, w io.Writer, request api.LogsRequest) error {
	for copied := int64(0); ; c.AnyBuild = true {
		log, err := api.Logs.Open(ctx, c, request)
		if err != nil {
			return err
		}
		var n int64
		if _, err = io.CopyN(io.Discard, log, copied); err == nil {
			n, err = io.Copy(w, log)
		}
		_ = log.Close()
		copied += n
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, io.ErrUnexpectedEOF) || !request.Follow:
			return err
		}
	}
}
