package embedded

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"go.temporal.io/server/schema"
	sqliteschema "go.temporal.io/server/schema/sqlite"
)

const versionFile = "schema-version"

// database is one SQLite file, named as the server names its schema.
type database struct{ name, version string }

var (
	executions = database{"temporal", sqliteschema.Version}
	visibility = database{"visibility", sqliteschema.VisibilityVersion}
	databases  = []database{executions, visibility}
)

func (db database) schema() ([]byte, error) {
	return fs.ReadFile(schema.Assets(), "sqlite/v3/"+db.name+"/schema.sql")
}

// schemaVersions adds a digest to each number, because nothing in the server ties the number to the schema.
func schemaVersions() (string, error) {
	var versions []string
	for _, db := range databases {
		text, err := db.schema()
		if err != nil {
			return "", err
		}
		digest := sha256.Sum256(text)
		versions = append(versions, fmt.Sprintf("%s %s+%x", db.name, db.version, digest[:4]))
	}
	return strings.Join(versions, ", "), nil
}

// checkVersions refuses databases of another schema, which the server would
// neither migrate nor notice. Where there are none yet, it records ours.
func (s store) checkVersions() error {
	ours, err := schemaVersions()
	if err != nil {
		return err
	}
	path := filepath.Join(s.dir, versionFile)
	if !slices.ContainsFunc(databases, s.has) {
		return renameio.WriteFile(path, []byte(ours+"\n"), 0o600, renameio.WithTempDir(s.dir))
	}
	recorded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		recorded = []byte("unknown")
	} else if err != nil {
		return err
	}
	if theirs := strings.TrimSpace(string(recorded)); theirs != ours {
		return fmt.Errorf("the Temporal databases in %s have schema %q, but this build needs %q: "+
			"let running tasks finish under the build that made them, then move that directory away", s.dir, theirs, ours)
	}
	return nil
}
