package api

import (
	"go/ast"
	"go/build"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const module = "github.com/rouse/rouse/"

// source reads the module's own packages. Reflection would show neither their
// comments and constants, nor an endpoint that nobody had added to a list.
type source struct {
	files    *token.FileSet
	standard types.Importer
	packages map[string]*types.Package
	info     *types.Info
	// comments holds the comment on each declared name.
	comments map[token.Pos]string
}

func newSource() *source {
	files := token.NewFileSet()
	return &source{
		files: files, standard: importer.ForCompiler(files, "gc", openExportData), packages: map[string]*types.Package{},
		info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}, comments: map[token.Pos]string{},
	}
}

// openExportData asks go for a package's types. The default importer finds none under -trimpath.
func openExportData(path string) (io.ReadCloser, error) {
	file, err := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path).Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}

// Import implements types.Importer.
func (s *source) Import(path string) (*types.Package, error) {
	dir, ours := strings.CutPrefix(path, module)
	if !ours {
		return s.standard.Import(path)
	}
	if known := s.packages[path]; known != nil {
		return known, nil
	}
	found, err := build.ImportDir(filepath.Join("..", "..", dir), 0)
	if err != nil {
		return nil, err
	}
	var files []*ast.File
	for _, name := range found.GoFiles {
		file, err := parser.ParseFile(s.files, filepath.Join(found.Dir, name), nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		ast.Inspect(file, s.noteComment)
		files = append(files, file)
	}
	s.packages[path], err = (&types.Config{Importer: s}).Check(path, s.files, files, s.info)
	return s.packages[path], err
}

func (s *source) noteComment(node ast.Node) bool {
	note := func(name *ast.Ident, comment *ast.CommentGroup) {
		s.comments[name.Pos()] = strings.Join(strings.Fields(comment.Text()), " ")
	}
	switch node := node.(type) {
	case *ast.Field:
		for _, name := range node.Names {
			note(name, node.Doc)
		}
	case *ast.GenDecl:
		if node.Tok == token.TYPE {
			note(node.Specs[0].(*ast.TypeSpec).Name, node.Doc)
		}
	}
	return true
}

// declared is an endpoint as the source declares it.
type declared struct {
	path, summary  string
	request, reply types.Type
}

// endpoints finds every Endpoint literal.
func (s *source) endpoints() []declared {
	var all []declared
	for expression, value := range s.info.Types {
		literal, isLiteral := expression.(*ast.CompositeLit)
		named, isNamed := value.Type.(*types.Named)
		if !isLiteral || !isNamed || named.Obj().Name() != "Endpoint" {
			continue
		}
		text := func(i int) string { return constant.StringVal(s.info.Types[literal.Elts[i]].Value) }
		all = append(all, declared{path: text(0), summary: text(1), request: named.TypeArgs().At(0), reply: named.TypeArgs().At(1)})
	}
	return all
}

// constants lists the values that a string type's package declares for it.
func constants(of *types.Named) []string {
	var values []string
	scope := of.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && c.Type() == of && c.Val().Kind() == constant.String {
			values = append(values, constant.StringVal(c.Val()))
		}
	}
	slices.Sort(values)
	return values
}
