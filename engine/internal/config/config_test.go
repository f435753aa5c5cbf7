package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/paso/paso/internal/base/errs"
)

// The two samples say the same, on the same lines.
const sampleXML = `<adios-config>
<io name="Größe">
  <engine type="BP5">
    <parameter key="AsyncWrite" value="On"/></engine>
  <transport type="File"/>
  <variable name="T">
    <operation operator="z"><parameter key="Rate" value="010"/></operation></variable>
</io><operator name="z" type="zfp"><parameter key="rate" value="8"/></operator>
</adios-config>
`

const sampleYAML = `---
- IO: Größe
  Engine: {Type: BP5,
    AsyncWrite: On}
  Transports: [{Type: File}]
  Variables: [{Variable: T,
    Operations: [{Type: zfp, Rate: 010}]}]
`

var sample = []*IO{{
	Name: "Größe", Line: 2, Engine: Choice{"BP5", 3, []Parameter{{"AsyncWrite", "On", 4}}},
	Transports: []Choice{{Type: "File", Line: 5}},
	Variables:  []Variable{{"T", 6, []Choice{{"zfp", 7, []Parameter{{"Rate", "010", 7}}}}}},
}}

func TestAnyWayOfSavingSaysTheSame(t *testing.T) {
	check := func(path, text string, charset encoding.Encoding) {
		t.Helper()
		data, err := charset.NewEncoder().Bytes([]byte(text))
		require.NoError(t, err)
		file, err := Parse(path, data)
		require.NoError(t, err, "%s in %v", path, charset)
		for i, transport := range file.IOs[0].Transports {
			if len(transport.Parameters) == 0 {
				file.IOs[0].Transports[i].Parameters = nil
			}
		}
		assert.Equal(t, sample, file.IOs, "%s in %v", path, charset)
	}
	little, big := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	for path, text := range map[string]string{"a.xml": sampleXML, "A.XML": sampleXML, "a.yaml": sampleYAML, "a.yml": sampleYAML} {
		for _, charset := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, little, big} {
			check(path, text, charset)
			check(path, strings.ReplaceAll(text, "\n", " \r\n"), charset)
		}
	}
	check("a.xml", `<?xml version="1.0" encoding="UTF-16"?>`+sampleXML, little)
	check("a.xml", `<?xml version="1.0" encoding="ISO-8859-1"?>`+sampleXML, charmap.ISO8859_1)
	check("a.xml", strings.NewReplacer(`"On"`, `" On "`, `"BP5"`, `'BP5 '`, "<adios-config", `<adios-config xmlns="x"`).Replace(sampleXML), unicode.UTF8)
	check("a.xml", sampleXML+"<adios-query><io/></adios-query><!-- 5 \xb5m -->", encoding.Nop)
	check("a.yaml", sampleYAML+"# 5 \xb5m\n---\n", encoding.Nop)
}

func TestAliases(t *testing.T) {
	file, err := Parse("a.yaml", []byte("- IO: a\n  Engine: &e {Type: Null, Threads: 2}\n- IO: b\n  Engine: *e"))
	require.NoError(t, err)
	assert.Equal(t, Choice{"Null", 2, []Parameter{{"Threads", "2", 2}}}, file.Entry("b").Engine)
}

func TestMistakesInXML(t *testing.T) {
	for _, c := range [][3]string{
		{"<transport", "<transprot", `5: unknown element "transprot" in <io>; the nearest is transport`},
		{"<transport", "<Transport", `5: unknown element "Transport" in <io>; the nearest is transport`},
		{`value="On"`, `valeu="On"`, `4: unknown attribute "valeu" in <parameter>; the nearest is value`},
		{` value="On"`, ``, `4: <parameter> lacks attribute value`},
		{`value="On"`, `value="On" value="Off"`, `4: <parameter> has attribute value twice`},
		{`</engine>`, `<parameter key="asyncwrite" value="0"/></engine>`, `4: parameter "asyncwrite" is already on line 4`},
		{`</engine>`, "\nThreads=2</engine>", `5: stray text "Threads=2" in <engine>`},
		{`<transport`, `<engine`, `5: IO "Größe" already has an <engine> on line 3`},
		{`</io>`, `</io><io name="Größe"/>`, `8: IO "Größe" is already on line 2`},
		{`operator="z"`, `operator="Z"`, `7: there is no <operator name="Z">; the nearest is "z"`},
		{`operator="z"`, `operator="z" type="zfp"`, `7: <operation> needs attribute type or operator, and not both`},
		{`</variable>`, ``, `8: not valid XML: element <variable> closed by </io>`},
		{"</adios-config>\n", ``, `9: not valid XML: unexpected EOF`},
		{"</adios-config>", `</adios-config><adios-config/>`, `9: a second <adios-config>`},
		{sampleXML, ``, `1: there is no <adios-config>`},
	} {
		_, err := Parse("a.xml", []byte(strings.Replace(sampleXML, c[0], c[1], 1)))
		assert.EqualError(t, err, "a.xml:"+c[2])
		assert.ErrorIs(t, err, errs.ErrInvalid)
	}
}

func TestMistakesInYAML(t *testing.T) {
	for _, c := range [][3]string{
		{"Transports", "Transport", `5: unknown key "Transport" in an IO; the nearest is Transports`},
		{"IO:", "io:", `2: unknown key "io" in an IO; the nearest is IO`},
		{"Type: zfp", "type: zfp", `7: unknown key "type" in an entry of Operations; the nearest is Type`},
		{"Type: zfp,", "", `7: an entry of Operations lacks a Type`},
		{"Variable: T,", "", `6: a variable lacks "Variable: name"`},
		{"On}", "[On]}", `4: "AsyncWrite" must be a single value`},
		{"On}", "On, Type: SST}", `4: parameter "Type" is already on line 3`},
		{"  Transports", "  IO: b\n  Transports", `5: an IO has key IO twice; does an entry lack its dash?`},
		{"- IO", "  IO", `2: the file must be a list, with entries such as "- IO: name"`},
		{"Größe", "Gr\xf6", "2: \"Gr\ufffd\" is not UTF-8"},
		{"  Transports", "\tTransports", `5: not valid YAML: found character that cannot start any token`},
		{"  Transports", " Transports", `5: not valid YAML: did not find expected '-' indicator`},
		{"[{Type: File}]", "*files", `5: not valid YAML: unknown anchor 'files' referenced`},
		{"File", "\x1b", `5: not valid YAML: control characters are not allowed`},
		{"---", "```yaml", `1: not valid YAML: found character that cannot start any token`},
		{sampleYAML, "\n", `1: the file has no text`},
		{"}]}]\n", "}]}]\n---\n- IO: b", `9: a second YAML document, which ADIOS2 would not read; remove the --- before it`},
	} {
		_, err := Parse("a.yaml", []byte(strings.Replace(sampleYAML, c[0], c[1], 1)))
		assert.EqualError(t, err, "a.yaml:"+c[2])
	}
}

func TestLimits(t *testing.T) {
	laughs, parameters := "- &a0 [x, x]\n", ""
	for i := range 12 {
		laughs += fmt.Sprintf("- &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 20))
	}
	for i := range maxParameters + 1 {
		parameters += fmt.Sprintf("k%d: 0, ", i)
	}
	for _, c := range [][3]string{
		{"a.xml", strings.Repeat(" ", maxBytes+1), "larger than the limit of 1 MiB"},
		{"a.xml", strings.Repeat("<a>", 300_000), "deeper than the limit of 16"},
		{"a.xml", strings.Repeat("<a/>", 200_000), "and more"},
		{"a.yaml", strings.Repeat("- ", 100) + "x", "deeper than the limit of 16"},
		{"a.yaml", strings.Repeat("[", 1_000_000), "depth"},
		{"a.yaml", "&a [*a]", "deeper than the limit of 16"},
		{"a.yaml", laughs, "limit of 100000 nodes"},
		{"a.yaml", "- IO: " + strings.Repeat("x", maxText+1), "limit of 1024 bytes"},
		{"a.yaml", "- {IO: a, Engine: {" + parameters + "}}", "limit of 256"},
		{"a.json", "[]", "must end in .xml"},
	} {
		_, err := Parse(c[0], []byte(c[1]))
		require.ErrorContains(t, err, c[2])
		assert.Less(t, len(err.Error()), 2000)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sampleXML))
	f.Add([]byte(sampleYAML))
	f.Add([]byte("- &a {IO: \"\\e[2J\", Engine: *a}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range []string{"a.xml", "a.yaml"} {
			file, err := Parse(path, data)
			if err == nil {
				err = file.Unused()
				assert.Equal(t, len(file.IOs) > 0, err != nil)
			}
			if err != nil {
				assert.Regexp(t, `^(a\.(xml|yaml)(:\d+)?: [^\x00-\x1f\x7f]+\n?){1,11}$`, err.Error())
			}
		}
	})
}
