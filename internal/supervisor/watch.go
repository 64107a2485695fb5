package supervisor

import (
	"context"
	"sync"

	"github.com/rouse/rouse/internal/home"
)

// watch announces the job's events while it runs. The function that it returns
// ends that, and is called once all the output is in, so that no event follows the exit record.
func (j *job) watch(dir home.TaskDir, announce func(Event)) (finish func()) {
	running, end := context.WithCancel(context.Background())
	// A server that has said that it is ready may well be quiet.
	unmatched, matched := context.WithCancel(running)
	var searching sync.WaitGroup
	if j.searcher != nil {
		searching.Go(func() {
			if event := j.searcher.await(running.Done()); event != nil {
				matched()
				announce(*event)
			}
		})
	}
	if limit := j.spec.StallOrDefault(); limit > 0 {
		go func() {
			event := j.activity(dir.Path(home.LogFile), j.spec.TailPath()).awaitStall(limit.Std(), unmatched.Done())
			if event != nil && unmatched.Err() == nil {
				announce(*event)
			}
		}()
	}
	return func() {
		end()
		matched()
		searching.Wait()
	}
}
