package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// group is one file, or several that lie in one directory.
type group struct {
	// dir is the deepest directory that holds all the paths. The root is "".
	dir   string
	paths []string
}

func groupOf(paths []string) group {
	dir, _ := split(paths[0])
	for _, path := range paths {
		for _, inside := under(dir, path); !inside; _, inside = under(dir, path) {
			dir, _ = split(dir)
		}
	}
	return group{dir, paths}
}

// divide returns a group for each directory inside g, and for its own files:
// one each if all that fits in room, and else one together.
func (g group) divide(room int) []group {
	var own []string
	byDir := map[string][]string{}
	for _, path := range g.paths {
		rest, _ := under(g.dir, path)
		if name, _, nested := strings.Cut(rest, "/"); nested {
			byDir[name] = append(byDir[name], path)
		} else {
			own = append(own, path)
		}
	}
	var groups []group
	for _, paths := range byDir {
		groups = append(groups, groupOf(paths))
	}
	each := 1
	if len(groups)+len(own) > room {
		each = max(1, len(own))
	}
	for paths := range slices.Chunk(own, each) {
		groups = append(groups, groupOf(paths))
	}
	return groups
}

// sumUp puts paths into at most limit groups, each as small as the limit
// allows. If they lie in too many directories, the last place goes to the rest.
func sumUp(paths []string, limit int) (groups []group, rest []string) {
	if len(paths) == 0 {
		return nil, nil
	}
	bySize := func(a, b group) int {
		return cmp.Or(len(a.paths)-len(b.paths), strings.Compare(a.paths[0], b.paths[0]))
	}
	paths = slices.Sorted(slices.Values(paths))
	if len(paths) <= limit {
		for one := range slices.Chunk(paths, 1) {
			groups = append(groups, groupOf(one))
		}
		return groups, nil
	}
	all := groupOf(paths)
	if groups = all.divide(limit); len(groups) > limit && all.dir != "" {
		return []group{all}, nil
	}
	if slices.SortFunc(groups, bySize); len(groups) > limit {
		for _, g := range groups[:len(groups)-limit+1] {
			rest = append(rest, g.paths...)
		}
		groups, limit = groups[len(groups)-limit+1:], limit-1
	}
	for i := 0; i < len(groups); i++ {
		room := limit - len(groups) + 1
		if parts := groups[i].divide(room); len(parts) > 1 && len(parts) <= room {
			groups = slices.Replace(groups, i, i+1, parts...)
			slices.SortFunc(groups, bySize)
			i = -1
		}
	}
	slices.SortFunc(groups, func(a, b group) int { return strings.Compare(a.paths[0], b.paths[0]) })
	return groups, rest
}

// listInWords names files in one short line.
func listInWords(paths []string, limit int) string {
	groups, rest := sumUp(paths, limit)
	var names []string
	for _, g := range groups {
		switch {
		case len(g.paths) == 1:
			names = append(names, quote(g.paths[0]))
		case g.dir == "":
			names = append(names, fmt.Sprintf("%d files in the top directory", len(g.paths)))
		default:
			names = append(names, fmt.Sprintf("%d files in %s", len(g.paths), quote(g.dir+"/")))
		}
	}
	if len(rest) > 0 {
		names = append(names, fmt.Sprintf("%d more", len(rest)))
	}
	return strings.Join(names, ", ")
}
