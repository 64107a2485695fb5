package daemon

import "github.com/rouse/rouse/internal/workspace"

func repositoryOf(dir string) (root string, found bool) { return workspace.Root(dir) }

func projectOf(dir string) string { return workspace.Project(dir) }
