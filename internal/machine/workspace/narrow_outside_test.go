//go:build outside

package workspace

import (
	"cmp"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// toolchains returns the variables that find what .ci/install-toolchains has installed.
func toolchains(t *testing.T) []string {
	t.Helper()
	home := os.Getenv("HOME")
	dir := cmp.Or(os.Getenv("ROUSE_TOOLS"), home+"/.cache/rouse-tools") + "/toolchains"
	require.FileExists(t, dir+"/installed", "run .ci/install-toolchains")
	return list("PATH="+dir+"/node_modules/.bin:"+dir+"/rust/bin:"+os.Getenv("PATH"), "RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), home+"/.rustup"))
}

const rustProject = `put Cargo.toml '[workspace]\nmembers = ["app", "base", "dev", "other"]'; put .gitignore 'gen.rs\ntarget/'; put ci/run.sh ''; put data.txt ''
for c in app base dev other; do put $c/src/lib.rs ''; put $c/Cargo.toml '[package]\nname = "'$c'"\nversion = "0.1.0"\n[dependencies]'; done
printf 'base.path = "../base"\nnever-fetched = "1"\n[dev-dependencies]\ndev.path = "../dev"\n' >>app/Cargo.toml
printf '[dev-dependencies]\nother.path = "../other"\n' >>base/Cargo.toml`

func TestInputsOfCargo(t *testing.T) {
	code := func(text string) string { return "put app/src/lib.rs '" + text + "'" }
	const editOther = "edit other/src/lib.rs"
	other := list("other/src/lib.rs changed")
	checkNarrowing(t, rustProject, "cargo test -p app", toolchains(t), []narrowing{
		{name: "other files", during: editOther + " ci/run.sh; put target/CACHEDIR.TAG ''; put target/build/a.rs ''", note: "the inputs of app (cargo metadata)"},
		{name: "inputs", command: "cd app && cargo clippy", after: editOther + " base/src/lib.rs dev/src/lib.rs", want: list("base/src/lib.rs changed", "dev/src/lib.rs changed")},
		{name: "the workspace", command: "cargo check", after: editOther + " ci/run.sh", want: other},
		{name: "a generated file", during: "put base/src/gen.rs ''; put other/src/gen.rs ''", want: list("base/src/gen.rs" + rewritten)},
		{name: "an included file", before: code(`include_str!("../../data.txt");`), after: editOther + " data.txt", want: list("data.txt changed")},
		{name: "a path that leads out", before: code(`read("../other/src/lib.rs")`), after: "edit ci/run.sh", want: list("ci/run.sh changed"), note: "by a path"},
		{name: "a path that only the compiler follows", command: "cargo check -p app", before: code(`include!(concat!(env!("CARGO_MANIFEST_DIR"), "/../data.txt"))`), after: editOther + " data.txt", want: list("data.txt changed")},
		{name: "a build script that starts a program", command: "cargo build -p app", before: "put base/build.rs 'Command::new(x)'", after: editOther, want: other, note: "base/build.rs may start"},
		{name: "a patch", before: `printf '[patch.crates-io]\nother.path = "other"' >>Cargo.toml`, after: editOther, want: other, note: "redirects"},
		{name: "a broken workspace", after: "rm other/src/lib.rs", want: list("other/src/lib.rs was deleted"), note: "cargo did not list them"},
	})
}

const typeScriptProject = `put .gitignore 'dist/\nnode_modules/'; put main.go ''; put base/src/index.ts ''; put base/dist/index.d.ts ''
put base/package.json '{"name": "base", "types": "dist/index.d.ts"}'; mkdir node_modules; ln -s ../base node_modules/base
put ui/package.json '{"scripts": {"check": "tsc --noEmit --incremental"}}'; put ui/src/a.ts 'import "base"; import "../../shared/b"'; put ui/a.css ''; put shared/b.ts ''; put shared/c.ts ''
put ui/tsconfig.json '{"include": ["src"], "compilerOptions": {"lib": ["es5"]}}'`

func TestInputsOfTypeScript(t *testing.T) {
	checkNarrowing(t, typeScriptProject, "npm --prefix ui run check", toolchains(t), []narrowing{
		{name: "inputs and other files", during: "edit main.go ui/a.css base/src/index.ts shared/b.ts shared/c.ts ui/tsconfig.json base/dist/index.d.ts; put ui/src/new.ts ''",
			want: list("base/dist/index.d.ts"+rewritten, "shared/b.ts changed", "ui/src/new.ts was added", "ui/tsconfig.json changed"), note: "the inputs of ui (tsc)"},
		{name: "deleted files", command: "npx tsc -p ui --noEmit", after: "rm ui/a.css shared/b.ts base/dist/index.d.ts", want: list("base/dist"+rewritten, "shared/b.ts was deleted")},
		{name: "an unknown option", command: "cd ui && tsc --generateTrace x", after: "edit main.go ui/a.css", want: list("ui/a.css changed"), note: "manifests"},
	})
}
