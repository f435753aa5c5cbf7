package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func (p *parser) parseYAML(data []byte) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		p.refuse(1, "the file has no text")
		return
	}
	roots, err := documents(text)
	switch {
	case err != nil:
		p.refuse(faultyLine(text, err), "not valid YAML: %s", printable(yamlPrefix.ReplaceAllString(err.Error(), "")))
	case len(roots) > 1:
		p.refuse(roots[1].Line, "a second YAML document, which ADIOS2 would not read; remove the --- before it")
	case len(roots) == 1 && p.resolve(roots[0], 0, new(0)):
		for _, item := range p.list(roots[0], "the file", "- IO: name") {
			p.yamlIO(item)
		}
	}
}

// documents returns the first two that are not empty.
func documents(text []byte) (roots []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for len(roots) < 2 {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; !isEmpty(root) {
			roots = append(roots, root)
		}
	}
	return roots, nil
}

var yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// faultyLine finds how many lines it takes to get an error. The library gives
// no line for some errors, and for a wrong indent that where the block began.
func faultyLine(text []byte, fault error) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := documents(text[:ends[i]])
		return err != nil && err.Error() == fault.Error()
	})
}

// resolve puts in each alias's place the node that it stands for. It reports whether the result is within the limits.
func (p *parser) resolve(n *yaml.Node, depth int, nodes *int) bool {
	*nodes++
	switch {
	case depth > maxDepth:
		p.refuse(n.Line, "%v", errTooDeep)
		return false
	case *nodes > maxNodes:
		p.refuse(n.Line, "with its aliases written out, the file has more than the limit of %d nodes", maxNodes)
		return false
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		if !p.resolve(n.Content[i], depth+1, nodes) {
			return false
		}
	}
	return true
}

func isEmpty(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Value == "" }

func (p *parser) list(n *yaml.Node, what, example string) []*yaml.Node {
	switch {
	case isEmpty(n):
		return nil
	case n.Kind != yaml.SequenceNode:
		p.refuse(n.Line, "%s must be a list, with entries such as %q", what, example)
		return nil
	}
	return n.Content
}

// text returns a value as it is written, so that On, 010 and Null stay what they are.
func (p *parser) text(n *yaml.Node, what string) (string, bool) {
	if n.Kind != yaml.ScalarNode {
		p.refuse(n.Line, "%s must be a single value", what)
		return "", false
	}
	return n.Value, p.checkText(n.Line, n.Value)
}

// pairs calls visit for each entry of a map.
func (p *parser) pairs(n *yaml.Node, what string, visit func(key string, line int, value *yaml.Node)) {
	if n.Kind != yaml.MappingNode {
		p.refuse(n.Line, "%s must be made of \"key: value\" pairs", what)
		return
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if key, ok := p.text(pair[0], "a key"); ok {
			visit(key, pair[0].Line, pair[1])
		}
	}
}

// record returns the entries of a map with fixed keys. The first key must be there, and gives the name.
func (p *parser) record(n *yaml.Node, what string, keys ...string) (name string, values map[string]*yaml.Node, ok bool) {
	values = map[string]*yaml.Node{}
	before := len(p.mistakes)
	p.pairs(n, what, func(key string, line int, value *yaml.Node) {
		switch {
		case !slices.Contains(keys, key):
			p.unknown(line, "key", key, what, keys)
		case values[key] != nil:
			p.refuse(line, "%s has key %s twice; does an entry lack its dash?", what, key)
		default:
			values[key] = value
		}
	})
	if !isEmpty(values[keys[0]]) {
		name, ok = p.text(values[keys[0]], keys[0])
	} else if len(p.mistakes) == before {
		p.refuse(n.Line, "%s lacks \"%s: name\"", what, keys[0])
	}
	return name, values, ok
}

func (p *parser) yamlIO(n *yaml.Node) {
	name, values, ok := p.record(n, "an IO", "IO", "Engine", "Transports", "Variables")
	if !ok {
		return
	}
	entry := &IO{Name: name, Line: values["IO"].Line, Transports: p.yamlChoices(values["Transports"], "Transports", "- {Type: File}")}
	if !isEmpty(values["Engine"]) {
		entry.Engine = p.yamlChoice(values["Engine"], "Engine")
	}
	for _, item := range p.list(values["Variables"], "Variables", "- Variable: name") {
		if name, values, ok := p.record(item, "a variable", "Variable", "Operations"); ok {
			operations := p.yamlChoices(values["Operations"], "Operations", "- {Type: zfp, rate: 8}")
			entry.Variables = append(entry.Variables, Variable{name, values["Variable"].Line, operations})
		}
	}
	p.addIO(entry)
}

func (p *parser) yamlChoices(n *yaml.Node, what, example string) (choices []Choice) {
	for _, item := range p.list(n, what, example) {
		before := len(p.mistakes)
		if choice := p.yamlChoice(item, "an entry of "+what); choice.Type != "" {
			choices = append(choices, choice)
		} else if len(p.mistakes) == before {
			p.refuse(item.Line, "an entry of %s lacks a Type", what)
		}
	}
	return choices
}

func (p *parser) yamlChoice(n *yaml.Node, what string) Choice {
	choice := Choice{Line: n.Line}
	p.pairs(n, what, func(key string, line int, node *yaml.Node) {
		if key != "Type" && strings.EqualFold(key, "Type") {
			p.unknown(line, "key", key, what, []string{"Type"})
		} else if value, ok := p.text(node, strconv.Quote(key)); ok {
			p.addParameter(&choice, key, value, line)
		}
	})
	if i := choice.Index("Type"); i >= 0 {
		choice.Type, choice.Line = choice.Parameters[i].Value, choice.Parameters[i].Line
		choice.Parameters = slices.Delete(choice.Parameters, i, i+1)
	}
	return choice
}
