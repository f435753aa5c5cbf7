package release

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// describe returns a line for each thing in a package that a user's code can depend
// on. A compatible change only adds lines. It leaves out the names that are
// not promised, which have the form "Name" or "Type.Member".
func describe(pkg *types.Package, unpromised map[string]bool) []string {
	d := describer{pkg: pkg, unpromised: unpromised}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) || unpromised[name] {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.text(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.text(object.Type()))
		case *types.Func:
			d.add("func %s%s%s", name, d.typeParameters(object.Signature().TypeParams()), d.signature(object))
		case *types.TypeName:
			d.typeName(object)
		}
	}
	return d.lines
}

type describer struct {
	pkg        *types.Package
	unpromised map[string]bool
	lines      []string
}

func shortPath(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), module+"/") }

func (d *describer) add(format string, args ...any) {
	d.lines = append(d.lines, shortPath(d.pkg)+": "+fmt.Sprintf(format, args...))
}

func (d *describer) text(t types.Type) string {
	return types.TypeString(unnamed(t), func(other *types.Package) string {
		if other == d.pkg {
			return ""
		}
		return shortPath(other)
	})
}

// unnamed drops the names of a function's parameters, which no caller depends on.
func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	strip := func(tuple *types.Tuple) *types.Tuple {
		var bare []*types.Var
		for v := range tuple.Variables() {
			bare = append(bare, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(bare...)
	}
	return types.NewSignatureType(nil, nil, nil, strip(signature.Params()), strip(signature.Results()), signature.Variadic())
}

func (d *describer) signature(f types.Object) string {
	return strings.TrimPrefix(d.text(f.Type()), "func")
}

func (d *describer) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var parts []string
	for p := range list.TypeParams() {
		parts = append(parts, p.Obj().Name()+" "+d.text(p.Constraint()))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (d *describer) typeName(object *types.TypeName) {
	name, t := object.Name(), object.Type()
	head := name + d.typeParameters(t.(interface{ TypeParams() *types.TypeParamList }).TypeParams())
	// To users, an alias of a type that they cannot import is that type.
	isSecondName := object.IsAlias() && !isInternal(types.Unalias(t))
	if isSecondName {
		// The members follow, since the type may be one that has no lines of its own.
		d.add("type %s = %s", head, d.text(types.Unalias(t)))
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		d.add("type %s struct", head)
		if types.Comparable(t) {
			d.add("type %s is comparable", name)
		}
		d.fields(name, t, under, map[*types.Struct]bool{})
	case *types.Interface:
		d.add("type %s interface { %s }", head, strings.Join(d.demands(under), "; "))
	default:
		if !isSecondName {
			d.add("type %s %s", head, d.text(under))
		}
	}
	d.methods(name, t)
}

func isInternal(t types.Type) bool {
	named, ok := t.(*types.Named)
	return ok && named.Obj().Pkg() != nil && !isPublic(named.Obj().Pkg().Path())
}

// isPromised reports whether users may rely on a field or method of a type.
func (d *describer) isPromised(typeName string, member types.Object) bool {
	if method, ok := member.(*types.Func); ok { // which may be an embedded type's
		receiver := strings.TrimPrefix(d.text(method.Signature().Recv().Type()), "*")
		typeName, _, _ = strings.Cut(receiver, "[")
	}
	return member.Exported() && !d.unpromised[typeName+"."+member.Name()]
}

// demands lists what an implementation needs. It goes on one line, since one more is a break.
func (d *describer) demands(in *types.Interface) (all []string) {
	for embedded := range in.EmbeddedTypes() {
		if inner, ok := embedded.Underlying().(*types.Interface); !ok || !inner.IsMethodSet() {
			all = append(all, d.text(embedded))
		}
	}
	for method := range in.Methods() {
		if !method.Exported() {
			return []string{"unexported methods"}
		}
		all = append(all, method.Name())
	}
	return all
}

// fields adds those of s that outer has, itself or by promotion.
func (d *describer) fields(name string, outer types.Type, s *types.Struct, seen map[*types.Struct]bool) {
	seen[s] = true
	for field := range s.Fields() {
		if found, _, _ := types.LookupFieldOrMethod(outer, true, d.pkg, field.Name()); found == field && d.isPromised(name, field) {
			d.add("type %s, field %s %s", name, field.Name(), d.text(field.Type()))
		}
		t := field.Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if inner, ok := t.Underlying().(*types.Struct); ok && field.Embedded() && !seen[inner] {
			d.fields(name, outer, inner, seen)
		}
	}
}

func (d *describer) methods(name string, t types.Type) {
	values := types.NewMethodSet(t)
	for method := range values.Methods() {
		if f := method.Obj(); d.isPromised(name, f) {
			d.add("type %s, method %s%s", name, f.Name(), d.signature(f))
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f := method.Obj(); d.isPromised(name, f) && values.Lookup(f.Pkg(), f.Name()) == nil {
			d.add("type %s, pointer method %s%s", name, f.Name(), d.signature(f))
		}
	}
}

func describeSource(t *testing.T, source string) []string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p; "+source, parser.ParseComments)
	require.NoError(t, err)
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	require.NoError(t, err)
	return describe(pkg, unpromisedNames(file))
}

func TestOnlyABreakRemovesALine(t *testing.T) {
	const outer = "type T[E any] struct{ *inner }; "
	for _, change := range []struct {
		before, after string
		breaks        bool
	}{
		{"const C = 1", "const C = 2", true},
		{"var V int", "var V uint", true},
		{"func F(...int)", "func F([]int)", true},
		{"func F[T any](T) {}", "func F[T comparable](T) {}", true},
		{"func F(a int, f func(b int))", "func F(c int, g func(d int))", false},
		{"type T struct{ A int }", "type T struct{ A, B, c int }", false},
		{"type T struct{ a int }", "type T struct{ a []int }", true},
		{"type T int; func (T) M()", "type T int; func (*T) M()", true},
		{"type I interface{ A() }", "type I interface{ A(); B() }", true},
		{"type I interface{ A(); z() }", "type I interface{ A(); B(); z() }", false},
		{"type I interface{ ~int | ~uint }", "type I interface{ ~int }", true},
		{"type A = t; type t struct{ F int }", "type A = t; type t struct{ G int }", true},
		{"func F()", "\n// F is. " + notPromised + "\nfunc F()", true},
		{"\n// F is. " + notPromised + "\nfunc F()", "", false},
		{outer + "\n// " + notPromised + "\nfunc (*T[E]) M()\ntype inner int", outer + "type inner int", false},
		{outer + "type inner int\n// " + notPromised + "\nfunc (inner) M()", outer + "type inner int", false},
		{"type T struct{\n// " + notPromised + "\nA int}", "type T struct{}", false},
		{outer + "type inner struct{ F int }", outer + "type inner struct{ F uint }", true},
		{outer + "type inner int; func (*inner) M()", outer + "type inner int", true},
	} {
		gone := without(describeSource(t, change.before), describeSource(t, change.after))
		assert.Equal(t, change.breaks, len(gone) > 0, "%s\nto %s\nloses %q", change.before, change.after, gone)
	}
}
