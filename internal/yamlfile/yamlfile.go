// Package yamlfile reads the YAML files that people write: configs and scenarios.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns what an open file holds, and refuses more than limit bytes.
func Read(file *os.File, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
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
	bangs := findBangs(string(data))
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s is not valid YAML in UTF-8 or UTF-16: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
		}
		root := document.Content[0]
		if tagged := firstTagged(root, bangs); tagged != nil {
			return nil, fmt.Errorf("%s:%d: a value starts with !, which YAML reads as a tag: put it in quotes", name, tagged.Line)
		}
		if root.ShortTag() != "!!null" {
			roots = append(roots, root)
		}
	}
}

type position struct{ line, column int }

func findBangs(text string) map[position]bool {
	bangs := map[position]bool{}
	at := position{1, 1}
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if r == '!' {
			bangs[at] = true
		}
		if at.column++; strings.ContainsRune("\n\r\u0085\u2028\u2029", r) {
			at = position{at.line + 1, 1}
		}
	}
	return bangs
}

// firstTagged lets YAML's own tags, such as !!str, pass.
func firstTagged(n *yaml.Node, bangs map[position]bool) *yaml.Node {
	if n.Kind == yaml.ScalarNode && (!strings.HasPrefix(n.Tag, "!!") || (bangs[position{n.Line, n.Column}] && n.Style&yaml.TaggedStyle == 0)) {
		return n
	}
	for _, child := range n.Content {
		if tagged := firstTagged(child, bangs); tagged != nil {
			return tagged
		}
	}
	return nil
}
