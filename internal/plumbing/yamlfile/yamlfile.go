// Package yamlfile reads the YAML files that people write: configs and scenarios.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxConfigBytes is the limit on a config file.
const MaxConfigBytes = 1 << 20

// ReadConfig returns what a config file holds.
func ReadConfig(path string) ([]byte, error) {
	// A FIFO in the file's place must not hang a notice or a hook.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, MaxConfigBytes)
}

// Read returns what an open file holds, and refuses more than limit bytes.
func Read(file *os.File, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if errors.Is(err, syscall.EISDIR) {
		return nil, fmt.Errorf("%s is a directory: name a YAML file in its place", file.Name())
	}
	if len(data) > limit {
		return nil, fmt.Errorf("%s is over the limit of %d bytes: is it the right file?", file.Name(), limit)
	}
	return data, err
}

// Documents returns the root of each document that is not empty. It refuses a
// value that starts with !, which the parser would drop: that would turn
// `! test -e x` into its opposite.
func Documents(name string, data []byte) ([]*yaml.Node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	lines := linesOf(string(data))
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s is not valid YAML in UTF-8 or UTF-16: %s", name, explain(err))
		}
		root := document.Content[0]
		if tagged := firstTagged(root, lines); tagged != nil {
			return nil, fmt.Errorf("%s:%d: a value starts with !, which YAML reads as a tag: put it in quotes", name, tagged.Line)
		}
		if root.ShortTag() != "!!null" {
			roots = append(roots, root)
		}
	}
}

// explain adds the usual cause to the parser's least helpful complaint.
func explain(err error) string {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(text, "cannot start any token") {
		return text + ". Indent with spaces, not tabs, and quote a value that starts with `, @ or %"
	}
	return text
}

// linesOf splits text as the parser does, so that a node's line and column index the result.
func linesOf(text string) [][]rune {
	var lines [][]rune
	breaks := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
	for line := range strings.SplitSeq(breaks.Replace(text), "\n") {
		lines = append(lines, []rune(line))
	}
	return lines
}

// firstTagged lets YAML's own tags, such as !!str, pass. A lone ! leaves no trace but in the text.
func firstTagged(n *yaml.Node, lines [][]rune) *yaml.Node {
	if !strings.HasPrefix(n.ShortTag(), "!!") || startsWithOneBang(n, lines) {
		return n
	}
	for _, child := range n.Content {
		if tagged := firstTagged(child, lines); tagged != nil {
			return tagged
		}
	}
	return nil
}

func startsWithOneBang(n *yaml.Node, lines [][]rune) bool {
	if n.Line > len(lines) {
		return false
	}
	line, i := lines[n.Line-1], n.Column-1
	is := func(i int, set string) bool { return i < len(line) && strings.ContainsRune(set, line[i]) }
	if n.Anchor != "" && is(i, "&") {
		for i += len("&" + n.Anchor); is(i, " \t"); {
			i++
		}
	}
	return is(i, "!") && !is(i+1, "!")
}
