package config

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/viper"

	"github.com/rouse/rouse/internal/plumbing/yamlfile"
	"github.com/rouse/rouse/task"
)

// decode fills into from YAML, and refuses a key that into has no field for.
func decode[T any](path string, data []byte, into *T) error {
	if documents, err := yamlfile.Documents(path, data); err != nil {
		return err
	} else if len(documents) > 1 {
		return fmt.Errorf("%s holds more than one document, and only the first would count: remove the --- line", path)
	}
	// Names may hold dots, which viper would take for nesting.
	v := viper.NewWithOptions(viper.KeyDelimiter("\x00"))
	v.SetConfigType("yaml")
	if err := v.ReadConfig(bytes.NewReader(data)); err != nil {
		return fmt.Errorf("%s is not valid YAML: %w", path, errors.Unwrap(err))
	}
	var seen mapstructure.Metadata
	err := v.Unmarshal(into, func(c *mapstructure.DecoderConfig) {
		c.TagName, c.Metadata, c.WeaklyTypedInput = "json", &seen, false
		c.MatchName = func(key, field string) bool { return strings.EqualFold(strings.ReplaceAll(key, "-", "_"), field) }
		c.DecodeHook = converter(filepath.Dir(path))
	})
	if err != nil {
		return fmt.Errorf("%s has a bad value: %s", path, strings.Join(faults(err), "; "))
	}
	if len(seen.Unused) > 0 {
		slices.Sort(seen.Unused)
		return fmt.Errorf("%s has an unknown key: %s. Fix its spelling or indentation; docs/operate/config.md lists the keys", path, strings.Join(seen.Unused, ", "))
	}
	return nil
}

func faults(err error) []string {
	var all []string
	switch err := err.(type) { //nolint:errorlint // It walks the tree of errors itself.
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			all = append(all, faults(inner)...)
		}
	case *mapstructure.DecodeError:
		all = []string{err.Error()}
	case interface{ Unwrap() error }:
		all = faults(err.Unwrap())
	default:
		all = []string{err.Error()}
	}
	return all
}

// converter reads the values that YAML has no type for. dir is the file's directory.
func converter(dir string) mapstructure.DecodeHookFuncType {
	return func(from, to reflect.Type, value any) (any, error) {
		scalar := from.Kind() != reflect.Slice && from.Kind() != reflect.Map
		switch {
		case to == reflect.TypeFor[task.Duration]():
			var duration task.Duration
			err := duration.UnmarshalText(fmt.Append(nil, value))
			return duration, err
		case to == reflect.TypeFor[Size]():
			size, err := humanize.ParseBytes(fmt.Sprint(value))
			if err != nil || size > math.MaxInt64 {
				return nil, fmt.Errorf("%.40q is not a size: write it like 10MB or 1GiB", fmt.Sprint(value))
			}
			return Size(size), nil
		case to == reflect.TypeFor[Command]():
			return command(dir, value), nil
		case to == reflect.TypeFor[When]():
			return strings.ToLower(fmt.Sprint(value)), nil
		case to == reflect.TypeFor[Channel]() && from.Kind() == reflect.String:
			return map[string]any{"url": value}, nil
		case to == reflect.TypeFor[Report]() && from.Kind() == reflect.String:
			return map[string]any{"agent": value}, nil
		case to == reflect.TypeFor[API]() && scalar:
			return API{Provider: fmt.Sprint(value)}, nil
		case to.Kind() == reflect.Int:
			number, err := strconv.Atoi(fmt.Sprint(value))
			if err != nil {
				return nil, fmt.Errorf("%.40q is not a whole number", fmt.Sprint(value))
			}
			return number, nil
		case to.Kind() == reflect.String && scalar:
			return fmt.Sprint(value), nil
		case to.Kind() == reflect.Slice && from.Kind() != reflect.Slice:
			return []any{value}, nil
		}
		return value, nil
	}
}

// command reads a shell line or a list. A list's program may be given from the
// user's home or from the file's directory.
func command(dir string, value any) any {
	list, isList := value.([]any)
	if line, isLine := value.(string); isLine && strings.TrimSpace(line) != "" {
		return Command{"/bin/sh", "-c", line}
	}
	if !isList || len(list) == 0 {
		return value
	}
	name, _ := list[0].(string)
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(os.Getenv("HOME"), rest)
	} else if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	} else {
		return value
	}
	return append([]any{name}, list[1:]...)
}
