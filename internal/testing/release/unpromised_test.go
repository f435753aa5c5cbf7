package release

import (
	"go/ast"
	"go/types"
	"strings"
)

// notPromised ends the doc comment of an exported name that is no part of the API.
const notPromised = "It is for paso's own commands, and may change."

func isUnpromised(doc *ast.CommentGroup) bool {
	return strings.HasSuffix(strings.Join(strings.Fields(doc.Text()), " "), notPromised)
}

// unpromisedNames returns the names so marked, as "Name" or "Type.Member".
func unpromisedNames(files ...*ast.File) map[string]bool {
	names := map[string]bool{}
	for _, file := range files {
		for _, declaration := range file.Decls {
			switch declaration := declaration.(type) {
			case *ast.FuncDecl:
				names[functionName(declaration)] = isUnpromised(declaration.Doc)
			case *ast.GenDecl:
				for _, spec := range declaration.Specs {
					markSpec(names, spec, declaration.Doc)
				}
			}
		}
	}
	return names
}

func functionName(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	receiver := strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*")
	receiver, _, _ = strings.Cut(receiver, "[")
	return receiver + "." + function.Name.Name
}

func markSpec(names map[string]bool, spec ast.Spec, groupDoc *ast.CommentGroup) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		for _, name := range spec.Names {
			names[name.Name] = isUnpromised(groupDoc) || isUnpromised(spec.Doc)
		}
	case *ast.TypeSpec:
		names[spec.Name.Name] = isUnpromised(groupDoc) || isUnpromised(spec.Doc)
		structure, ok := spec.Type.(*ast.StructType)
		if !ok {
			return
		}
		for _, field := range structure.Fields.List {
			for _, name := range field.Names {
				names[spec.Name.Name+"."+name.Name] = isUnpromised(field.Doc)
			}
		}
	}
}
