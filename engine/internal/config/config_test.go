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

// verdict tells what a file draws: a refusal, or else its mistakes and its warnings.
func verdict(path, text string) string {
	file, err := Parse(path, []byte(text))
	if err != nil {
		return "refused " + err.Error()
	}
	all := newRemarks(file)
	all.include(file.general)
	for _, remarks := range file.remarks {
		all.include(remarks)
	}
	if err := all.mistakes.Err(); err != nil {
		return "mistake " + err.Error()
	}
	if err := all.warnings.Err(); err != nil {
		return "warning " + err.Error()
	}
	return ""
}

func TestFaultsInXML(t *testing.T) {
	for _, c := range [][3]string{
		{"<transport", "<transprot", `mistake a.xml:5: unknown element "transprot" in <io>; the nearest is transport`},
		{"<transport", "<Transport", `mistake a.xml:5: unknown element "Transport" in <io>; the nearest is transport`},
		{`value="On"`, `valeu="On"`, `mistake a.xml:4: unknown attribute "valeu" in <parameter>; the nearest is value`},
		{`<parameter key="rate"`, `<paramter key="rate"`, `mistake a.xml:8: unknown element "paramter" in <operator>; the nearest is parameter`},
		{`</io>`, `</io><IO name="b"/>`, `mistake a.xml:8: unknown element "IO" in <adios-config>; the nearest is io`},
		{"<transport", "<buffer", `warning a.xml:5: ignored unknown element "buffer" in <io>, which takes engine, transport, variable`},
		{` value="On"`, ``, `warning a.xml:4: <parameter> lacks attribute value`},
		{`value="On"`, `value="On" value="Off"`, `warning a.xml:4: <parameter> has attribute value twice, and the first counts`},
		{`</engine>`, "\nThreads=2</engine>", `warning a.xml:5: ignored stray text "Threads=2" in <engine>`},
		{"</adios-config>", `</adios-config><adios-config/>`, `warning a.xml:9: ignored a second <adios-config>`},
		{sampleXML, `<html/>`, "warning a.xml:1: ignored unknown element \"html\" in the file, which takes adios-config, adios-query\n" +
			"a.xml: there is no <adios-config>, so the file sets nothing"},
		{`<transport`, `<engine`, `refused a.xml:5: IO "Größe" already has an <engine> on line 3`},
		{`operator="z"`, `operator="Z"`, `refused a.xml:7: there is no <operator name="Z">; the nearest is "z"`},
		{`operator="z"`, `operator="z" type="zfp"`, `refused a.xml:7: <operation> needs attribute type or operator, and not both`},
		{`</variable>`, ``, `refused a.xml:8: not valid XML: "<variable>" on line 6 is closed by "</io>"`},
		{"</adios-config>\n", ``, `refused a.xml:9: not valid XML: the file ends before "<adios-config>" on line 1 is closed`},
		{`"On"`, `“On”`, `refused a.xml:4: not valid XML: attribute "value" of "<parameter>" needs a value in straight quotes`},
		{`<transport`, `<!-- <transport`, `refused a.xml:5: not valid XML: the comment is not closed by -->`},
		{`"File"/>`, `"File"`, `refused a.xml:5: not valid XML: "<transport>" has "<variable" where an attribute or the tag's end must be`},
		{sampleXML, ``, `refused a.xml:1: there is no <adios-config>`},
		{"<transport", "<!---- R&D -- notes ---><transport", ""},
		{"<adios-config>", `<?xml version="1.1" encoding="ASCII-ish"?><!DOCTYPE adios-config><adios-config>`, ""},
	} {
		assert.Equal(t, c[2], verdict("a.xml", strings.Replace(sampleXML, c[0], c[1], 1)))
	}
}

func TestEntitiesAndBareAmpersands(t *testing.T) {
	file, err := Parse("a.xml", []byte(`<adios-config><io name="R&D &amp;lt; &#65;&#x42; &copy=1 <>"/></adios-config>`))
	require.NoError(t, err)
	assert.Equal(t, "R&D &lt; AB &copy=1 <>", file.IOs[0].Name)
}

func TestFaultsInYAML(t *testing.T) {
	const noBreak = "a no-break space, as copied from a web page, stands for a space; type plain spaces"
	for _, c := range [][3]string{
		{"Transports", "Transport", `mistake a.yaml:5: unknown key "Transport" in an IO; the nearest is Transports`},
		{"IO:", "io:", `mistake a.yaml:2: unknown key "io" in an IO; the nearest is IO`},
		{"Type: BP5", "type: BP5", `mistake a.yaml:3: unknown key "type" in Engine; the nearest is Type`},
		{"Type: BP5", "Type: ", `mistake a.yaml:3: there is nothing after "Type:", which ADIOS2 takes for engine Null, to write nothing; name an engine`},
		{"  Transports", "\u00a0 Transports", "mistake a.yaml:5: " + noBreak},
		{"Type: BP5", "Type:\u00a0BP5", "mistake a.yaml:3: " + noBreak},
		{sampleYAML, "\n", `mistake a.yaml:1: the file has no text`},
		{"  Transports", "  Comments: [a, b]\n  Transports", `warning a.yaml:5: ignored unknown key "Comments" in an IO, which takes IO, Engine, Transports, Variables`},
		{"  Transports", "  IO: b\n  Transports", `warning a.yaml:5: an IO has key IO twice, and the first counts; does an entry lack its dash?`},
		{"- IO", "- Author: me\n- IO", `warning a.yaml:2: an entry without "IO: name" is ignored`},
		{"}]}]\n", "}]}]\n---\n- IO: b", `warning a.yaml:9: ignored a second YAML document, as ADIOS2 does; remove the --- before it`},
		{"Type: zfp", "type: zfp", `refused a.yaml:7: an entry of Operations lacks "Type: name", in exactly that letter case`},
		{"Type: zfp", "Type: ", `refused a.yaml:7: an entry of Operations has nothing after "Type:"`},
		{"Type: zfp", "Type: null", `refused a.yaml:7: an entry of Operations has "Type: null", which is no name to YAML unless it is in quotes`},
		{"Variable: T,", "", `refused a.yaml:6: a variable lacks "Variable: name", in exactly that letter case`},
		{"On}", "[On]}", `refused a.yaml:4: "AsyncWrite" must be a single value`},
		{"On}", "On, Type: SST}", `refused a.yaml:4: parameter "Type" is already on line 3`},
		{"- IO", "  IO", `refused a.yaml:2: the file must be a list, with entries such as "- IO: name"`},
		{"Größe", "Gr\xf6", "refused a.yaml:2: \"Gr\ufffd\" is not UTF-8"},
		{"  Transports", "\tTransports", `refused a.yaml:5: not valid YAML: the line is indented with a tab; use spaces`},
		{"  Transports", " Transports", `refused a.yaml:5: not valid YAML, at "Transports: ": did not find expected '-' indicator`},
		{"[{Type: File}]", "*files", `refused a.yaml:5: not valid YAML, at "Transports: ": unknown anchor 'files' referenced`},
		{"File", "\x1b", `refused a.yaml:5: not valid YAML, at "Transports: ": control characters are not allowed`},
		{"---", "```yaml", "refused a.yaml:1: not valid YAML, at \"```yaml\": found character that cannot start any token"},
		{"---", "%YAML 1.2\n---\n  \t\n \t# a:\u00a0b", ""},
	} {
		assert.Equal(t, c[2], verdict("a.yaml", strings.Replace(sampleYAML, c[0], c[1], 1)))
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
	elements := ""
	for i := range maxParameters {
		elements += fmt.Sprintf("<parameter key='k%d' value='0'/>", i)
	}
	for _, c := range [][3]string{
		{"a.xml", strings.Repeat(" ", maxBytes+1), "larger than the limit of 1 MiB"},
		{"a.xml", strings.Repeat("<a>", 300_000), "deeper than the limit of 16"},
		{"a.xml", strings.Repeat("<a/>", 200_000), "and more"},
		{"a.xml", "<adios-config>" + strings.Repeat("<io name='a'/>", 70_000) + "</adios-config>", "and more"},
		{"a.xml", "<adios-config><operator name='z' type='zfp'>" + elements + "</operator><io name='a'><variable name='T'>" +
			strings.Repeat("<operation operator='z'/>", 400) + "</variable></io></adios-config>", "limit of 100000"},
		{"a.yaml", strings.Repeat("- ", 100) + "x", "deeper than the limit of 16"},
		{"a.yaml", strings.Repeat("[", 1_000_000), "depth"},
		{"a.yaml", "&a [*a]", "deeper than the limit of 16"},
		{"a.yaml", laughs, "limit of 100000 nodes"},
		{"a.yaml", "- IO: " + strings.Repeat("x", maxText+1), "limit of 1024 bytes"},
		{"a.yaml", "- {IO: a, Engine: {" + parameters + "}}", "limit of 256"},
		{"a.json", "[]", "does not end in .xml"},
	} {
		message := verdict(c[0], c[1])
		require.Contains(t, message, c[2])
		assert.Less(t, len(message), 2000)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sampleXML))
	f.Add([]byte(sampleYAML))
	f.Add([]byte("- &a {IO: \"\\e[2J\", Engine: *a}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, path := range []string{"a.xml", "a.yaml"} {
			assert.Regexp(t, `^(\w+ (a\.(xml|yaml)(:\d+)?: [^\x00-\x1f\x7f]+\n?){1,11})?$`, verdict(path, string(data)))
			if file, err := Parse(path, data); err == nil && len(file.IOs) > 0 {
				assert.Error(t, file.Unused())
				NewSetup(file.IOs[0].Name, "Toy").UseFile(file, new(operationLog))
			}
		}
	})
}
