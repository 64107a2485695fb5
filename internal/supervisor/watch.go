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
	if j.spec.StallOrDefault() > 0 {
		go j.activity(dir.Path(home.LogFile), j.spec.TailPath()).reportStalls(func(event Event) {
			if unmatched.Err() == nil {
				announce(event)
			}
		}, unmatched.Done())
	}
	return func() {
		end()
		matched()
		searching.Wait()
	}
}
