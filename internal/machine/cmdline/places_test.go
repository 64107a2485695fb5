package cmdline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/internal/plumbing/program"
)

var placesEnv = program.Env{"HOME=/home/me", "OTHER=/src/b", "TOKEN=made-up-secret"}

func TestFindPlaces(t *testing.T) {
	// A question mark stands for a directory that is not known.
	for line, want := range map[string]string{
		"pytest":                            "/src/a",
		"sleep 5":                           "/src/a",
		"cd ../b && pytest":                 "/src/b",
		"cd ../b && sleep 5":                "/src/b",
		"cd ../b || exit 1; pytest":         "/src/b",
		"make -C ../b test 2>&1 | tail -20": "/src/b",
		"make -C../b":                       "/src/b",
		"timeout 60 /usr/bin/make --directory=../b":    "/src/b",
		"go -C ../b test ./...":                        "/src/b",
		"go test -C ../b ./...":                        "/src/b",
		"npm --prefix ../b test":                       "/src/b",
		"npm test -- --prefix ../b":                    "/src/a",
		"env -C ../b pytest":                           "/src/b",
		"env X=1 grep -C 3 x":                          "/src/a",
		"git -C ../b commit -C HEAD":                   "/src/b",
		"uv run --directory ../b pytest":               "/src/b",
		`bash -lc 'cd ../b; pytest'`:                   "/src/b",
		"make && make -C ../b":                         "/src/a /src/b",
		"(cd ../b && make) && make":                    "/src/b /src/a",
		"pushd ../b; make; popd; make":                 "/src/b /src/a",
		"cd ../b; make; cd -; make":                    "/src/b /src/a",
		"cd ~/b && make":                               "/home/me/b",
		"cd && make":                                   "/home/me",
		`cd -P "$OTHER" && make`:                       "/src/b",
		`d=../b; cd $d && make`:                        "/src/b",
		`export d=../b; make -C "$d"`:                  "/src/b",
		`cd ../my\ b && make`:                          "/src/my b",
		`echo "$(cd ../b && make)"`:                    "/src/b",
		`if [ -d ../b ]; then make -C ../b; fi`:        "/src/b",
		`cd "$(mktemp -d)" && make`:                    "/src/a ?",
		`cd $UNSET && make`:                            "?",
		`cd ../b* && make`:                             "?",
		`for OTHER in x y; do (cd $OTHER; make); done`: "?",
		`if true; then cd ../b; fi; make`:              "?",
		`cd "$UNSET"; cd /src/b; make`:                 "/src/b",
		`diff <(make -C ../b) {1..999999999}`:          "/src/b /src/a",
		`make (`:                                       "/src/a",
	} {
		places := FindPlaces([]string{line}, true, "/src/a", placesEnv)
		if places.Unknown {
			places.Dirs = append(places.Dirs, "?")
		}
		assert.Equal(t, want, strings.Join(places.Dirs, " "), line)
	}
	places := FindPlaces([]string{"cargo", "test", "--manifest-path=../b/Cargo.toml", "$OTHER"}, false, "/src/a", placesEnv)
	assert.Contains(t, places.Paths, "/src/b/Cargo.toml")
	assert.NotContains(t, places.Paths, "/src/b", "no shell expands an argument")
}

func TestFindPlacesFollowsPackageScripts(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"scripts": {"test": "cd /src/b && jest", "loop": "npm run loop; npm run loop"}}`), 0o600))
	assert.Equal(t, []string{dir, "/src/b"}, FindPlaces([]string{"npm", "test"}, false, dir, nil).Dirs)
	assert.Equal(t, []string{dir}, FindPlaces([]string{"npm", "run", "loop"}, false, dir, nil).Dirs)
}

func TestFindTargets(t *testing.T) {
	for line, want := range map[string]string{
		`cp "$ROUSE_RESULT" notes/out.md`:        "/src/a/notes/out.md",
		`mv build/out.md ~/out.md`:               "/home/me/out.md",
		`cat "$ROUSE_RESULT" > "$OTHER/x"`:       "/src/b/x",
		`cat "$ROUSE_RESULT" >> log`:             "",
		`cd docs && tee x < "$ROUSE_RESULT"`:     "/src/a/docs/x",
		`sh -c 'cat "$ROUSE_RESULT" >x'`:         "/src/a/x",
		`./merge --into=x "$ROUSE_RESULT"`:       "/src/a/x",
		`cp -t out "$ROUSE_RESULT"`:              "/src/a/out",
		`./publish "$TOKEN" --key="$TOKEN" >out`: "/src/a/out",
	} {
		assert.Equal(t, want, strings.Join(FindTargets(line, "/src/a", placesEnv), " "), line)
	}
}

func FuzzFindPlaces(f *testing.F) {
	for _, line := range []string{`a=$a$a; cd ${a:=x}$((1/0)) <<E | make -C`, "for ((;;)); do popd; done; env -C", `cd ${a[@]:1} ${!a} ${a//b/c} @(x) ~nobody`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		places := FindPlaces([]string{line}, true, "/src/a", placesEnv)
		require.True(t, places.Unknown || len(places.Dirs) > 0)
		for _, path := range append(places.Dirs, FindTargets(line, "/src/a", placesEnv)...) {
			require.True(t, filepath.IsAbs(path), path)
		}
	})
}
