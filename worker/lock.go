package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
)

const (
	// lockWait covers a caller that is only checking whether the lock is held.
	lockWait  = time.Second
	lockCheck = 250 * time.Millisecond
)

// lock makes this the home's only worker. With takeOver, it first stops one that is running.
func lock(ctx context.Context, dir home.Home, takeOver bool) (unlock func(), err error) {
	if err := dir.Ensure(); err != nil {
		return nil, err
	}
	file := flock.New(dir.Path(home.WorkerLock), flock.SetPermissions(home.FileMode))
	take := func() error {
		ctx, cancel := context.WithTimeout(ctx, lockWait)
		defer cancel()
		_, err := file.TryLockContext(ctx, 10*time.Millisecond)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("another worker runs on %s: stop it with `starter daemon stop`, or set another ROUSE_HOME", dir)
		}
		return err
	}
	if takeOver {
		err = client.Client{Home: dir}.TakeOver(ctx, take)
	} else {
		err = take()
	}
	if err != nil {
		return nil, err
	}
	go exitWhenDeleted(dir.Pin())
	return func() { _ = file.Unlock() }, nil
}

// exitWhenDeleted ends a worker whose home has been deleted or moved. It skips
// the orderly stop, which removes the socket and SQLite's logs by their paths:
// those may belong to a new home's worker by now.
func exitWhenDeleted(stillThere func() bool) {
	for stillThere() {
		time.Sleep(lockCheck)
	}
	fmt.Fprintln(os.Stderr, "worker: the state directory has been deleted")
	os.Exit(0)
}
