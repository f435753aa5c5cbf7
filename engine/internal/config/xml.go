package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/paso/paso/internal/base/suggest"
)

// schema says what each element may hold. The document itself is "".
var schema = map[string]struct{ required, optional, children []string }{
	"":             {children: []string{"adios-config", "adios-query"}}, // another part of ADIOS2 reads queries
	"adios-config": {children: []string{"io", "operator"}},
	"operator":     {required: []string{"name", "type"}, children: []string{"parameter"}},
	"io":           {required: []string{"name"}, children: []string{"engine", "transport", "variable"}},
	"engine":       {required: []string{"type"}, children: []string{"parameter"}},
	"transport":    {required: []string{"type"}, children: []string{"parameter"}},
	"variable":     {required: []string{"name"}, children: []string{"operation"}},
	"operation":    {optional: []string{"operator", "type"}, children: []string{"parameter"}},
	"parameter":    {required: []string{"key", "value"}},
}

// xmlParser reads the elements of one file.
type xmlParser struct {
	*parser
	// operatorRemarks are for the IOs that use an operator.
	operatorRemarks map[string]*Remarks
}

func (p *parser) parseXML(data []byte) {
	document, line, err := parseTree(data)
	switch {
	case err != nil:
		p.refuse(line, "not valid XML: %s", printable(err.Error()))
		return
	case !slices.ContainsFunc(document.children, func(e *element) bool { return e.name != "" }):
		p.refuse(line, "there is no <adios-config>")
		return
	}
	x := xmlParser{p, map[string]*Remarks{}}
	roots := slices.DeleteFunc(x.children(document), func(e *element) bool { return e.name != "adios-config" })
	if len(roots) == 0 {
		p.remarks.warn(0, "there is no <adios-config>, so the file sets nothing")
		return
	}
	if len(roots) > 1 {
		p.remarks.warn(roots[1].line, "ignored a second <adios-config>")
	}
	x.config(roots[0])
}

// children returns those that agree with the schema, and remarks on the others and on the parent's attributes.
func (p xmlParser) children(parent *element) (known []*element) {
	p.checkAttributes(parent)
	valid := schema[parent.name].children
	for _, e := range parent.children {
		switch {
		case e.text != "":
			p.remarks.warn(e.line, "ignored stray text %.40q in %v", e.text, parent)
		case slices.Contains(valid, e.name):
			known = append(known, e)
		case parent.name == "adios-config":
			p.strayInRoot(e)
		default:
			p.unknown(e.line, "element", e.name, parent.String(), valid)
		}
	}
	return known
}

// strayInRoot remarks on an unknown element: to the IO that it names, if it is a misspelt <io>.
func (p xmlParser) strayInRoot(e *element) {
	if name, named := e.attribute("name"); named && suggest.IsNearMiss(e.name, "io") {
		p.remarkOn(name)
		p.unknown(e.line, "element", e.name, "<adios-config>", []string{"io"})
		p.remarks = p.file.general
	} else if p.checkLength(e.line, e.name) {
		p.remarks.warn(e.line, "ignored unknown element %q in <adios-config>, which takes io, operator", e.name)
	}
}

func (p xmlParser) checkAttributes(e *element) {
	valid := slices.Concat(schema[e.name].required, schema[e.name].optional)
	seen := map[string]bool{}
	for _, a := range e.attributes {
		switch {
		case strings.Contains(a.name, ":") || a.name == "xmlns": // for other tools
		case !slices.Contains(valid, a.name):
			p.unknown(e.line, "attribute", a.name, e.String(), valid)
		case seen[a.name]:
			p.remarks.warn(e.line, "%v has attribute %s twice, and the first counts", e, a.name)
		default:
			p.checkText(e.line, a.value)
		}
		seen[a.name] = true
	}
	for _, name := range schema[e.name].required {
		if !seen[name] {
			p.remarks.warn(e.line, "%v lacks attribute %s", e, name)
		}
	}
}

func (p xmlParser) config(root *element) {
	children := p.children(root)
	for _, e := range children { // first, since they may follow their use
		if e.name == "operator" {
			p.operator(e)
		}
	}
	for _, e := range children {
		if e.name == "io" {
			p.io(e)
		}
	}
}

func (p xmlParser) operator(e *element) {
	name, _ := e.attribute("name")
	if first, defined := p.file.Operators[name]; defined {
		p.refuse(e.line, "operator %.40q is already on line %d", name, first.Line)
	}
	p.remarks = newRemarks(p.file)
	p.operatorRemarks[name] = p.remarks
	p.file.Operators[name] = p.choice(e)
}

func (p xmlParser) io(parent *element) {
	name, named := parent.attribute("name")
	if !named {
		p.file.general.warn(parent.line, "ignored an <io> without attribute name")
		return
	}
	entry := p.beginIO(name, parent.line)
	engineLine := 0
	for _, e := range p.children(parent) {
		switch {
		case e.name == "transport":
			entry.Transports = append(entry.Transports, p.choice(e))
		case e.name == "variable":
			entry.Variables = append(entry.Variables, p.variable(e))
		case engineLine != 0:
			p.refuse(e.line, "IO %.40q already has an <engine> on line %d", name, engineLine)
		default:
			engineLine = e.line
			entry.Engine.Type = "" // in XML, an engine with no type is the default one
			p.setEngine(entry, p.choice(e))
		}
	}
}

func (p xmlParser) variable(parent *element) Variable {
	v := Variable{Line: parent.line}
	v.Name, _ = parent.attribute("name")
	for _, e := range p.children(parent) {
		v.Operations = append(v.Operations, p.operation(e))
	}
	return v
}

// operation lays an operation's own parameters over those of the operator that it names.
func (p xmlParser) operation(e *element) Choice {
	operation := p.choice(e)
	_, typed := e.attribute("type")
	name, named := e.attribute("operator")
	base, defined := p.file.Operators[name]
	switch {
	case p.refusals.Full() || len(name) > maxText:
	case typed == named:
		p.refuse(e.line, "<operation> needs attribute type or operator, and not both")
	case typed:
	case len(p.file.Operators) == 0:
		p.refuse(e.line, "there is no <operator name=%q>; to choose a kind of operator, use type=", name)
	case !defined:
		p.refuse(e.line, "there is no <operator name=%q>; the nearest is %.40q", name, nearest(name, maps.Keys(p.file.Operators)))
	default:
		p.remarks.include(p.operatorRemarks[name])
		operation.Type = base.Type
		return p.inherit(operation, base)
	}
	return operation
}

func (p xmlParser) choice(parent *element) Choice {
	kind, _ := parent.attribute("type")
	choice := Choice{Type: strings.TrimSpace(kind), Line: parent.line}
	for _, e := range p.children(parent) {
		p.children(e) // for the remarks
		value, _ := e.attribute("value")
		if key, found := e.attribute("key"); found {
			p.addParameter(&choice, key, value, e.line)
		}
	}
	return choice
}
