package config

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/suggest"
)

// parser has what the two languages share.
type parser struct {
	file     *File
	refusals Report
	remarks  *Remarks // about the part that is being read
	// inherited counts the parameters that were copied, with which a small file could fill the memory.
	inherited int
}

func (p *parser) refuse(line int, format string, args ...any) {
	p.refusals.Add(line, errs.Invalid(format, args...))
}

// remarkOn makes later remarks those of an IO.
func (p *parser) remarkOn(io string) {
	if p.file.remarks[io] == nil {
		p.file.remarks[io] = newRemarks(p.file)
	}
	p.remarks = p.file.remarks[io]
}

func (p *parser) unknown(line int, what, name, where string, valid []string) {
	if !p.checkLength(line, name) {
		return
	}
	if nearest := suggest.Nearest(name, valid); suggest.IsNearMiss(name, nearest) {
		p.remarks.mistake(line, "unknown %s %q in %s; the nearest is %s", what, name, where, nearest)
	} else {
		p.remarks.warn(line, "ignored unknown %s %q in %s, which takes %s", what, name, where, cmp.Or(strings.Join(valid, ", "), "none"))
	}
}

func (p *parser) checkLength(line int, text string) bool {
	if len(text) > maxText {
		p.refuse(line, "%.20q... is longer than the limit of %d bytes", text, maxText)
	}
	return len(text) <= maxText
}

// checkText reports whether a text can be a name or a value, and refuses it if not.
func (p *parser) checkText(line int, text string) bool {
	if !p.checkLength(line, text) {
		return false
	}
	if strings.ContainsRune(text, utf8.RuneError) {
		p.refuse(line, "%q is not UTF-8", text)
		return false
	}
	return true
}

// beginIO returns the entry of an IO. As in ADIOS2, a second one of a name adds to the first.
func (p *parser) beginIO(name string, line int) *IO {
	p.remarkOn(name)
	if first := p.file.named[name]; first != nil {
		p.remarks.warn(line, "IO %q is already on line %d; both entries count, and this one wins where they differ", name, first.Line)
		return first
	}
	entry := &IO{Name: name, Line: line}
	p.file.named[name] = entry
	p.file.IOs = append(p.file.IOs, entry)
	return entry
}

// setEngine lays an engine over that of an earlier entry of the IO.
func (p *parser) setEngine(entry *IO, engine Choice) {
	if engine.Type == "" && entry.Engine.Type != "" {
		engine.Type = entry.Engine.Type
		engine.Line = entry.Engine.Line
	}
	entry.Engine = p.inherit(engine, entry.Engine)
}

// inherit returns a choice with those parameters of base that it does not have itself.
func (p *parser) inherit(choice, base Choice) Choice {
	p.inherited += len(base.Parameters)
	if p.inherited > maxNodes {
		p.refuse(choice.Line, "with its operators written out, the file has more parameters than the limit of %d", maxNodes)
		return choice
	}
	var inherited []Parameter
	for _, parameter := range base.Parameters {
		if choice.Index(parameter.Key) < 0 {
			inherited = append(inherited, parameter)
		}
	}
	if len(inherited)+len(choice.Parameters) > maxParameters {
		p.refuse(choice.Line, "%v", errTooManyParameters)
	} else {
		choice.Parameters = append(inherited, choice.Parameters...)
	}
	return choice
}

var errTooManyParameters = fmt.Errorf("more parameters than the limit of %d", maxParameters)

func (p *parser) addParameter(to *Choice, key, value string, line int) {
	if !p.checkText(line, key) || !p.checkText(line, value) {
		return
	}
	added := Parameter{strings.TrimSpace(key), strings.TrimSpace(value), line}
	i := to.Index(added.Key)
	switch {
	case i >= 0:
		// ADIOS2 keeps the first of each spelling. Its engines then go through those in sorted order.
		first := to.Parameters[i]
		if added.Key > first.Key {
			to.Parameters[i] = added
		}
		p.remarks.warn(line, "parameter %q is already on line %d; the one on line %d counts", added.Key, first.Line, to.Parameters[i].Line)
	case len(to.Parameters) == maxParameters:
		p.refuse(line, "%v", errTooManyParameters)
	default:
		to.Parameters = append(to.Parameters, added)
	}
}

// printable makes safe for a terminal a message that may quote any part of the file.
func printable(message string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, fmt.Sprintf("%.200s", message))
}
