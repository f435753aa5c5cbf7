package zarr

import "encoding/json"

// The values of a document's node_type.
const (
	groupNode = "group"
	arrayNode = "array"
)

// A shard's name is the prefix, and its position with a separator before each number.
// The other separator, the slash, would take a folder for each axis.
const (
	chunkPrefix    = "c"
	chunkSeparator = "."
)

// A document is the content of a MetadataFile.
type document struct {
	ZarrFormat int    `json:"zarr_format"`
	NodeType   string `json:"node_type"`

	// Of an array:
	Shape            []int           `json:"shape,omitzero"`
	DimensionNames   []string        `json:"dimension_names,omitzero"`
	DataType         DataType        `json:"data_type,omitzero"`
	FillValue        json.RawMessage `json:"fill_value,omitzero"`
	ChunkGrid        extension       `json:"chunk_grid,omitzero"`
	ChunkKeyEncoding extension       `json:"chunk_key_encoding,omitzero"`
	Codecs           []extension     `json:"codecs,omitzero"`

	Attributes   Attributes    `json:"attributes,omitempty"`
	Consolidated *consolidated `json:"consolidated_metadata,omitzero"`
}

// consolidated has the documents of all nodes below a group, by path. A reader then
// needs one request to open the store, and none that lists a folder.
type consolidated struct {
	Kind           string              `json:"kind"`
	MustUnderstand bool                `json:"must_understand"`
	Metadata       map[string]document `json:"metadata"`
}

// An extension is a grid, an encoding of keys or a codec.
type extension struct {
	Name          string         `json:"name"`
	Configuration *configuration `json:"configuration,omitzero"`
}

// configuration has the settings of all the extensions that are used.
type configuration struct {
	ChunkShape    []int       `json:"chunk_shape,omitzero"`
	Separator     string      `json:"separator,omitzero"`
	Endian        string      `json:"endian,omitzero"`
	Level         int         `json:"level,omitzero"`
	Checksum      *bool       `json:"checksum,omitzero"`
	Codecs        []extension `json:"codecs,omitzero"`
	IndexCodecs   []extension `json:"index_codecs,omitzero"`
	IndexLocation string      `json:"index_location,omitzero"`
}

var (
	bytesCodec  = extension{"bytes", &configuration{Endian: "little"}}
	stringCodec = extension{"vlen-utf8", &configuration{}}
	zstdCodec   = extension{"zstd", &configuration{Level: zstdLevel, Checksum: new(false)}}
	crc32cCodec = extension{Name: "crc32c"}
)

func documentOf(node Node) document {
	d := document{ZarrFormat: 3, NodeType: groupNode, Attributes: node.Attributes}
	a := node.Array
	if a == nil {
		return d
	}
	g := newGrid(a)
	d.NodeType = arrayNode
	d.Shape = append([]int{}, a.Shape...) // [] is not null
	d.DimensionNames = append([]string{}, a.Dimensions...)
	d.DataType = a.Type
	d.FillValue = json.RawMessage(fillValues[a.Type].json)
	d.ChunkGrid = extension{"regular", &configuration{ChunkShape: g.shardShape()}}
	d.ChunkKeyEncoding = extension{"default", &configuration{Separator: chunkSeparator}}
	d.Codecs = []extension{bytesCodec, zstdCodec, crc32cCodec}
	if a.Type == String {
		d.Codecs[0] = stringCodec
	}
	if g.isSharded() {
		d.Codecs = []extension{{"sharding_indexed", &configuration{
			ChunkShape:    g.chunk,
			Codecs:        d.Codecs,
			IndexCodecs:   []extension{bytesCodec, crc32cCodec},
			IndexLocation: "end",
		}}}
	}
	return d
}

func rootDocument(attributes Attributes, nodes []Node) document {
	root := documentOf(Node{Attributes: attributes})
	root.Consolidated = newConsolidated()
	for _, node := range nodes {
		d := documentOf(node)
		if node.Array == nil {
			d.Consolidated = newConsolidated() // or zarr-python would list the folder of a group without members
		}
		root.Consolidated.Metadata[node.Path] = d
	}
	return root
}

func newConsolidated() *consolidated {
	return &consolidated{Kind: "inline", Metadata: map[string]document{}}
}
