package main

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// maxXMLDepth keeps the indentation in proportion to the document.
const maxXMLDepth = 100

var (
	xmlText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	xmlAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\n", "&#10;", "\r", "&#13;", "\t", "&#09;")
	xmlBlanks    = strings.NewReplacer("\n", " ", "\t", " ")
)

// indentXML lays a document out as ADIOS2's bpls does, one element a line and
// without comments or declarations. It reports false if s is not XML.
func indentXML(s string) (string, bool) {
	d := xml.NewDecoder(strings.NewReader(s))
	d.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var x xmlIndenter
	for {
		from := d.InputOffset()
		token, err := d.RawToken()
		if err != nil {
			return x.String() + "\n", errors.Is(err, io.EOF) && x.Len() > 0 && len(x.open) == 0
		}
		source := s[from:d.InputOffset()]
		switch token := token.(type) {
		case xml.StartElement:
			x.start(token, source)
			if len(x.open) > maxXMLDepth {
				return "", false
			}
		case xml.EndElement:
			if len(x.open) == 0 || x.open[len(x.open)-1] != token.Name {
				return "", false
			}
			x.end(token)
		case xml.CharData:
			if strings.HasPrefix(source, "<![CDATA[") {
				x.text(source)
			} else if strings.Trim(source, " \t\r\n") != "" {
				x.text(xmlText.Replace(string(token)))
			}
		}
	}
}

type xmlIndenter struct {
	strings.Builder
	open      []xml.Name
	inTag     bool // the last start tag still lacks its ">"
	afterText bool // a line break here would change the text
}

func (x *xmlIndenter) start(element xml.StartElement, source string) {
	x.finishTag()
	x.breakLine()
	x.WriteString("<" + qualified(element.Name))
	for _, a := range element.Attr {
		// XML reads a line break in a value as a space, unless it is a character reference.
		if !strings.Contains(source, "&#") {
			a.Value = xmlBlanks.Replace(a.Value)
		}
		x.WriteString(" " + qualified(a.Name) + `="` + xmlAttribute.Replace(a.Value) + `"`)
	}
	x.open = append(x.open, element.Name)
	x.inTag = true
}

func (x *xmlIndenter) end(element xml.EndElement) {
	x.open = x.open[:len(x.open)-1]
	if x.inTag {
		x.WriteString(" />")
		x.inTag = false
		return
	}
	x.breakLine()
	x.WriteString("</" + qualified(element.Name) + ">")
}

func (x *xmlIndenter) text(s string) {
	if len(x.open) > 0 {
		x.finishTag()
		x.WriteString(s)
		x.afterText = true
	}
}

func (x *xmlIndenter) finishTag() {
	if x.inTag {
		x.WriteString(">")
		x.inTag = false
	}
}

func (x *xmlIndenter) breakLine() {
	if !x.afterText {
		x.WriteString("\n" + strings.Repeat("  ", len(x.open)))
	}
	x.afterText = false
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
