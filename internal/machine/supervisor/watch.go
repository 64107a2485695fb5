package supervisor

import (
	"context"
	"sync"

	"github.com/rouse/rouse/internal/machine/home"
)

// watch announces the job's events while it runs. The function that it returns
// ends that, and is called once all the output is in, so that no event follows the exit record.
func (j *job) watch(dir home.TaskDir, announce func(Event)) (finish func()) {
	running, end := context.WithCancel(context.Background())
	watched := j.activity(dir.Path(home.LogFile), j.spec.TailPath())
	var searching sync.WaitGroup
	if j.searcher != nil {
		searching.Go(func() {
			if event := j.searcher.await(running.Done()); event != nil {
				watched.matched.Store(true)
				announce(*event)
			}
		})
	}
	if watched.limit > 0 {
		go watched.reportStalls(func(event Event) {
			if running.Err() == nil {
				announce(event)
			}
		}, running.Done())
	}
	return func() {
		end()
		searching.Wait()
	}
}
