package setup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// hujson's own Patch leaves new values unindented, and its Format rewrites the
// whole file, so the space and comments around an edit are placed here.

const space = " \t\r\n"

// item is an object's member or an array's element.
type item struct {
	step   string
	before *hujson.Extra
	value  *hujson.Value
}

type items []item

func itemsOf(container *hujson.Value) (list items) {
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			member := &c.Members[i]
			list = append(list, item{member.Name.Value.(hujson.Literal).String(), &member.Name.BeforeExtra, &member.Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			list = append(list, item{strconv.Itoa(i), &c.Elements[i].BeforeExtra, &c.Elements[i]})
		}
	}
	return list
}

// index finds the last of that name, which is the one that a JSON reader keeps.
func (list items) index(step string) int {
	for i, it := range slices.Backward(list) {
		if it.step == step {
			return i
		}
	}
	return -1
}

// closing is the space and comments before a container's closing bracket.
func closing(container *hujson.Value) *hujson.Extra {
	if object, ok := container.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &container.Value.(*hujson.Array).AfterExtra
}

func appendItem(container *hujson.Value, name string, value hujson.Value, indent, unit string) {
	list, end := itemsOf(container), closing(container)
	// A comment after the last item stays with it.
	comments := strings.TrimRight(string(*end), space)
	before := hujson.Extra(comments + "\n" + indent)
	if *end = (*end)[len(comments):]; len(list) == 0 && comments == "" {
		*end = hujson.Extra("\n" + strings.TrimSuffix(indent, unit))
	}
	// To hujson, an AfterExtra on the last item that is not nil means a trailing comma.
	if len(list) > 0 && list[len(list)-1].value.AfterExtra != nil {
		value.AfterExtra = hujson.Extra{}
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		value.BeforeExtra = hujson.Extra(" ")
		c.Members = append(c.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(name)}, Value: value})
	case *hujson.Array:
		value.BeforeExtra = before
		c.Elements = append(c.Elements, value)
	}
}

// removeItem reports whether the container is left with no item and no comment.
func removeItem(container *hujson.Value, i int) (empty bool) {
	list, end := itemsOf(container), closing(container)
	next := end
	if i+1 < len(list) {
		next = list[i+1].before
	}
	if comments := strings.TrimRight(string(*list[i].before), space); comments != "" {
		if strings.Contains(comments, "//") && !strings.HasPrefix(strings.TrimLeft(string(*next), " \t\r"), "\n") {
			comments += "\n"
		}
		*next = hujson.Extra(comments + string(*next))
	}
	// The new last item has a trailing comma only if the old one had.
	if i == len(list)-1 && i > 0 {
		if previous := list[i-1].value; list[i].value.AfterExtra == nil {
			*end, previous.AfterExtra = slices.Concat(previous.AfterExtra, *end), nil
		} else {
			previous.AfterExtra = append(hujson.Extra{}, previous.AfterExtra...)
		}
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		c.Members = slices.Delete(c.Members, i, i+1)
	case *hujson.Array:
		c.Elements = slices.Delete(c.Elements, i, i+1)
	}
	if empty = len(list) == 1 && strings.Trim(string(*end), space) == ""; empty {
		*end = nil
	}
	return empty
}
