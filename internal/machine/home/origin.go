package home

import "github.com/rouse/rouse/internal/machine/inherit"

// originFile describes the worker as the parent of jobs.
const originFile = "origin.json"

// WriteOrigin records what the worker can pass on to a job.
func (h Home) WriteOrigin(origin inherit.Origin) error { return Post(TaskDir(h), originFile, origin) }

// Origin returns what the latest worker could pass on to a job.
func (h Home) Origin() (inherit.Origin, error) { return Read[inherit.Origin](TaskDir(h), originFile) }
