package config

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// schema says what each element may hold. The document itself is "".
var schema = map[string]struct{ required, optional, children []string }{
	"":             {children: []string{"adios-config"}},
	"adios-config": {children: []string{"io", "operator"}},
	"operator":     {required: []string{"name", "type"}, children: []string{"parameter"}},
	"io":           {required: []string{"name"}, children: []string{"engine", "transport", "variable"}},
	"engine":       {required: []string{"type"}, children: []string{"parameter"}},
	"transport":    {required: []string{"type"}, children: []string{"parameter"}},
	"variable":     {required: []string{"name"}, children: []string{"operation"}},
	"operation":    {optional: []string{"operator", "type"}, children: []string{"parameter"}},
	"parameter":    {required: []string{"key", "value"}},
}

// element is one that agrees with the schema.
type element struct {
	name       string
	line       int
	attributes map[string]string
	children   []*element
}

func (e *element) String() string {
	if e.name == "" {
		return "the file"
	}
	return "<" + e.name + ">"
}

func (p *parser) parseXML(data []byte) {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = declaredCharset
	var document element
	err := p.content(decoder, &document, 0)
	line, _ := decoder.InputPos()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		line = syntax.Line
		err = errors.New(syntax.Msg)
	}
	switch {
	case !errors.Is(err, io.EOF):
		p.refuse(line, "not valid XML: %s", printable(err.Error()))
	case len(document.children) > 1:
		p.refuse(document.children[1].line, "a second <adios-config>")
	case len(document.children) == 1:
		p.xmlConfig(document.children[0])
	case p.Err() == nil:
		p.refuse(line, "there is no <adios-config>")
	}
}

func declaredCharset(label string, text io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return text, nil // or the declaration could not have been read
	}
	charset, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return charset.NewDecoder().Reader(text), nil
}

// content reads up to the end of parent. A nil parent is one whose content is passed over.
func (p *parser) content(decoder *xml.Decoder, parent *element, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.EndElement:
			return nil
		case xml.StartElement:
			if err := p.content(decoder, p.child(parent, token, line), depth+1); err != nil {
				return err
			}
		case xml.CharData:
			if text := bytes.TrimSpace(token); parent != nil && len(text) > 0 {
				line += bytes.Count(token[:bytes.Index(token, text)], []byte("\n"))
				p.refuse(line, "stray text %.40q in %v", text, parent)
			}
		}
	}
}

// child adds an element to its parent, or refuses it and returns nil.
func (p *parser) child(parent *element, start xml.StartElement, line int) *element {
	// One file may also hold a query, which another part of ADIOS2 reads.
	if parent == nil || parent.name == "" && start.Name.Local == "adios-query" {
		return nil
	}
	e := &element{name: start.Name.Local, line: line, attributes: map[string]string{}}
	if valid := schema[parent.name].children; !slices.Contains(valid, e.name) {
		p.unknown(line, "element", e.name, parent.String(), valid)
		return nil
	}
	if !p.attributes(e, start.Attr) {
		return nil
	}
	parent.children = append(parent.children, e)
	return e
}

func (p *parser) attributes(e *element, given []xml.Attr) bool {
	valid := slices.Concat(schema[e.name].required, schema[e.name].optional)
	for _, attribute := range given {
		name := attribute.Name.Local
		_, repeated := e.attributes[name]
		switch {
		case attribute.Name.Space != "" || name == "xmlns": // for other tools
			continue
		case !slices.Contains(valid, name):
			p.unknown(e.line, "attribute", name, e.String(), valid)
		case repeated:
			p.refuse(e.line, "%v has attribute %s twice", e, name)
		case p.checkText(e.line, attribute.Value):
			e.attributes[name] = attribute.Value
			continue
		}
		return false
	}
	for _, name := range schema[e.name].required {
		if _, ok := e.attributes[name]; !ok {
			p.refuse(e.line, "%v lacks attribute %s", e, name)
			return false
		}
	}
	return true
}

func (p *parser) xmlConfig(root *element) {
	operators := map[string]Choice{}
	for _, e := range root.children { // first, since they may follow their use
		if e.name == "operator" {
			name := e.attributes["name"]
			if first, ok := operators[name]; ok {
				p.refuse(e.line, "operator %q is already on line %d", name, first.Line)
			}
			operators[name] = p.xmlChoice(e)
		}
	}
	for _, e := range root.children {
		if e.name == "io" {
			p.addIO(p.xmlIO(e, operators))
		}
	}
}

func (p *parser) xmlIO(parent *element, operators map[string]Choice) *IO {
	entry := &IO{Name: parent.attributes["name"], Line: parent.line}
	for _, e := range parent.children {
		switch {
		case e.name == "transport":
			entry.Transports = append(entry.Transports, p.xmlChoice(e))
		case e.name == "variable":
			v := Variable{Name: e.attributes["name"], Line: e.line}
			for _, child := range e.children {
				if operation, ok := p.xmlOperation(child, operators); ok {
					v.Operations = append(v.Operations, operation)
				}
			}
			entry.Variables = append(entry.Variables, v)
		case entry.Engine.Line != 0:
			p.refuse(e.line, "IO %q already has an <engine> on line %d", entry.Name, entry.Engine.Line)
		default:
			entry.Engine = p.xmlChoice(e)
		}
	}
	return entry
}

// xmlOperation lays an operation's own parameters over those of the operator that it names.
func (p *parser) xmlOperation(e *element, operators map[string]Choice) (Choice, bool) {
	operation := p.xmlChoice(e)
	name, named := e.attributes["operator"]
	base, defined := operators[name]
	switch {
	case p.Full():
	case len(e.attributes) != 1:
		p.refuse(e.line, "<operation> needs attribute type or operator, and not both")
	case !named:
		return operation, true
	case len(operators) == 0:
		p.refuse(e.line, "there is no <operator name=%q>; to choose a kind of operator, use type=", name)
	case !defined:
		p.refuse(e.line, "there is no <operator name=%q>; the nearest is %q", name, nearest(name, maps.Keys(operators)))
	default:
		inherited := slices.DeleteFunc(slices.Clone(base.Parameters), func(b Parameter) bool { return operation.Index(b.Key) >= 0 })
		return Choice{base.Type, e.line, append(inherited, operation.Parameters...)}, true
	}
	return Choice{}, false
}

func (p *parser) xmlChoice(parent *element) Choice {
	choice := Choice{Type: strings.TrimSpace(parent.attributes["type"]), Line: parent.line}
	for _, e := range parent.children {
		p.addParameter(&choice, e.attributes["key"], e.attributes["value"], e.line)
	}
	return choice
}
