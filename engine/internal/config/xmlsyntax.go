package config

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/xml"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// element is one of XML's, or a piece of text. The document itself has neither name nor text.
type element struct {
	name       string
	text       string
	line       int
	attributes []attribute
	children   []*element
}

type attribute struct{ name, value string }

func (e *element) String() string {
	if e.name == "" {
		return "the file"
	}
	return "<" + e.name + ">"
}

// attribute returns the value of the first attribute of a name.
func (e *element) attribute(name string) (value string, found bool) {
	for _, a := range e.attributes {
		if a.name == name {
			return a.value, true
		}
	}
	return "", false
}

// treeBuilder makes elements of a lexer's tokens. Package encoding/xml would
// refuse what ADIOS2 takes and people write, such as ---> and a bare &.
type treeBuilder struct {
	lexer *xml.Lexer
	open  []*element // from the document to the innermost
	line  int        // of the token at hand
	// inInstruction is set from <? to ?>.
	inInstruction bool
}

// parseTree returns the document, or an error and its line.
func parseTree(data []byte) (document *element, line int, err error) {
	text := decodeXML(data)
	input := parse.NewInputBytes(bytes.Clone(text)) // since the lexer turns the line breaks in values into spaces
	document = &element{}
	b := treeBuilder{lexer: xml.NewLexer(input), open: []*element{document}, line: 1}
	for offset := 0; ; offset = input.Offset() {
		kind, token := b.lexer.Next()
		if kind == xml.ErrorToken {
			return document, b.line, b.finish()
		}
		if err := b.take(kind, token); err != nil {
			return nil, b.line, err
		}
		b.line += bytes.Count(text[offset:input.Offset()], []byte("\n"))
	}
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w-]+)`)

// decodeXML goes by a byte order mark, or else by the declaration. Like ADIOS2, it takes an unknown encoding for UTF-8.
func decodeXML(data []byte) []byte {
	var decoder transform.Transformer = transform.Nop
	// A declaration that could be read is not in UTF-16, whatever it says.
	if match := declaredEncoding.FindSubmatch(data); match != nil && !bytes.HasPrefix(bytes.ToLower(match[1]), []byte("utf")) {
		if charset, err := htmlindex.Get(string(match[1])); err == nil {
			decoder = charset.NewDecoder()
		}
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(decoder), data) // decoders replace what is invalid, and do not fail
	return text
}

func (b *treeBuilder) innermost() *element { return b.open[len(b.open)-1] }

func (b *treeBuilder) take(kind xml.TokenType, token []byte) error {
	text := string(b.lexer.Text())
	parent := b.innermost()
	switch kind {
	case xml.StartTagPIToken, xml.StartTagClosePIToken:
		if kind == xml.StartTagClosePIToken && !b.inInstruction {
			return fmt.Errorf("%v ends in ?>", parent)
		}
		b.inInstruction = kind == xml.StartTagPIToken
	case xml.StartTagToken:
		return b.openElement(text)
	case xml.AttributeToken:
		return b.addAttribute(text, string(b.lexer.AttrVal()))
	case xml.StartTagCloseToken, xml.StartTagCloseVoidToken:
		if b.inInstruction {
			return errors.New("<? is not closed by ?>")
		}
		if kind == xml.StartTagCloseVoidToken {
			return b.closeElement(parent.name)
		}
	case xml.EndTagToken:
		return b.closeElement(text)
	case xml.CommentToken:
		if !bytes.HasSuffix(token[len("<!--"):], []byte("-->")) {
			return errors.New("the comment is not closed by -->")
		}
	case xml.TextToken, xml.CDATAToken:
		if trimmed := strings.TrimSpace(text); trimmed != "" {
			line := b.line + strings.Count(text[:strings.Index(text, trimmed)], "\n")
			parent.children = append(parent.children, &element{text: trimmed, line: line})
		}
	default:
	}
	return nil
}

var xmlName = regexp.MustCompile(`^[A-Za-z_:[:^ascii:]][\w:.[:^ascii:]-]*$`)

func (b *treeBuilder) openElement(name string) error {
	switch {
	case !xmlName.MatchString(name):
		return fmt.Errorf("%.40q is neither an element nor a comment", "<"+name)
	case len(b.open) > maxDepth:
		return errTooDeep
	}
	e := &element{name: name, line: b.line}
	b.innermost().children = append(b.innermost().children, e)
	b.open = append(b.open, e)
	return nil
}

func (b *treeBuilder) closeElement(name string) error {
	switch e := b.innermost(); {
	case len(b.open) == 1:
		return fmt.Errorf("%.40q closes nothing", "</"+name+">")
	case e.name != name:
		return fmt.Errorf("%.40q on line %d is closed by %.40q", e, e.line, "</"+name+">")
	}
	b.open = b.open[:len(b.open)-1]
	return nil
}

// entity matches those of XML. Any other & stands for itself.
var entity = regexp.MustCompile(`&(lt|gt|amp|quot|apos|#\d+|#x[[:xdigit:]]+);`)

func (b *treeBuilder) addAttribute(name, quoted string) error {
	if b.inInstruction {
		return nil
	}
	e := b.innermost()
	last := len(quoted) - 1
	switch {
	case !xmlName.MatchString(name):
		return fmt.Errorf("%.40q has %.40q where an attribute or the tag's end must be", e, name)
	case last < 1 || quoted[0] != quoted[last] || quoted[0] != '"' && quoted[0] != '\'':
		return fmt.Errorf("attribute %.40q of %.40q needs a value in straight quotes", name, e)
	}
	e.attributes = append(e.attributes, attribute{name, entity.ReplaceAllStringFunc(quoted[1:last], html.UnescapeString)})
	return nil
}

// finish is for the end of the tokens.
func (b *treeBuilder) finish() error {
	switch e := b.innermost(); {
	case len(b.open) == 1: // as in ADIOS2, a NUL ends the text
		return nil
	case errors.Is(b.lexer.Err(), io.EOF):
		return fmt.Errorf("the file ends before %.40q on line %d is closed", e, e.line)
	}
	return errors.New("there is a NUL byte; save the file as UTF-8")
}
