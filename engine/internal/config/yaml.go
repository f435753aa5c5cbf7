package config

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/paso/paso/internal/base/suggest"
)

func (p *parser) parseYAML(data []byte) {
	root := p.yamlDocument(data)
	if root == nil || !p.resolve(root, 0, new(0)) {
		return
	}
	for _, item := range p.list(root, "the file", "- IO: name") {
		p.yamlIO(item)
	}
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

// member returns the value of a map's first key of that name, or nil.
func member(n *yaml.Node, key string) *yaml.Node {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// checkKeys remarks on what is passed over in a map with fixed keys.
func (p *parser) checkKeys(n *yaml.Node, what string, keys ...string) {
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		switch {
		case !slices.Contains(keys, key.Value):
			p.unknown(key.Line, "key", key.Value, what, keys)
		case seen[key.Value]:
			p.remarks.warn(key.Line, "%s has key %s twice, and the first counts; does an entry lack its dash?", what, key.Value)
		}
		seen[key.Value] = true
	}
}

// required returns the text of a key that a map must have.
func (p *parser) required(n *yaml.Node, what, key string) (string, bool) {
	value := member(n, key)
	switch {
	case value == nil:
		p.refuse(n.Line, "%s lacks \"%s: name\", in exactly that letter case", what, key)
	case isEmpty(value):
		p.refuse(value.Line, "%s has nothing after \"%s:\"", what, key)
	case key == "Type" && value.Tag == "!!null":
		p.refuse(value.Line, "%s has \"Type: %s\", which is no name to YAML unless it is in quotes", what, value.Value)
	default:
		return p.text(value, key)
	}
	return "", false
}

func (p *parser) yamlIO(n *yaml.Node) {
	p.remarks = p.file.general
	if member(n, "IO") == nil {
		p.yamlNoIO(n)
		return
	}
	name, ok := p.required(n, "an IO", "IO")
	if !ok {
		return
	}
	entry := p.beginIO(name, member(n, "IO").Line)
	p.checkKeys(n, "an IO", "IO", "Engine", "Transports", "Variables")
	if engine := member(n, "Engine"); !isEmpty(engine) {
		p.setEngine(entry, p.yamlChoice(engine, "Engine"))
	}
	entry.Transports = append(entry.Transports, p.yamlChoices(member(n, "Transports"), "Transports", "- {Type: File}")...)
	for _, item := range p.list(member(n, "Variables"), "Variables", "- Variable: name") {
		if name, ok := p.required(item, "a variable", "Variable"); ok {
			p.checkKeys(item, "a variable", "Variable", "Operations")
			operations := p.yamlChoices(member(item, "Operations"), "Operations", "- {Type: zfp, rate: 8}")
			entry.Variables = append(entry.Variables, Variable{name, member(item, "Variable").Line, operations})
		}
	}
}

// yamlNoIO remarks on an entry without the key IO: to the IO that it names, if the key is misspelt.
func (p *parser) yamlNoIO(n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			if suggest.IsNearMiss(pair[0].Value, "IO") {
				p.remarkOn(pair[1].Value)
				p.unknown(pair[0].Line, "key", pair[0].Value, "an IO", []string{"IO"})
				return
			}
		}
	}
	if !isEmpty(n) {
		p.remarks.warn(n.Line, `an entry without "IO: name" is ignored`)
	}
}

func (p *parser) yamlChoices(n *yaml.Node, what, example string) (choices []Choice) {
	for _, item := range p.list(n, what, example) {
		if _, ok := p.required(item, "an entry of "+what, "Type"); ok {
			choices = append(choices, p.yamlChoice(item, "an entry of "+what))
		}
	}
	return choices
}

func (p *parser) yamlChoice(n *yaml.Node, what string) Choice {
	choice := Choice{Line: n.Line}
	lines := map[string]int{}
	p.pairs(n, what, func(key string, line int, node *yaml.Node) {
		value, ok := p.text(node, strconv.Quote(key))
		switch {
		case !ok:
		case lines[key] != 0:
			p.refuse(line, "parameter %q is already on line %d", key, lines[key])
		case key == "Type" && (value == "" || value == "~") && node.Style == 0:
			p.remarks.mistake(line, `there is nothing after "Type:", which ADIOS2 takes for engine Null, to write nothing; name an engine`)
		case key == "Type":
			choice.Type = strings.TrimSpace(value)
			choice.Line = line
		case suggest.IsNearMiss(key, "Type"):
			p.unknown(line, "key", key, what, []string{"Type"})
		default:
			p.addParameter(&choice, key, value, line)
		}
		lines[key] = line
	})
	return choice
}
