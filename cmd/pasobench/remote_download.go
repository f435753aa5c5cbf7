package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

// A download fetches a file in parts, side by side, and checks nothing.
type download struct{ connections, partSize int }

// downloads are tried in turn, and the fastest is the yardstick.
var downloads = []download{
	{connections: 8, partSize: 16 << 20},
	{connections: 16, partSize: 8 << 20},
	{connections: 32, partSize: 4 << 20},
	{connections: 64, partSize: 2 << 20},
}

// seconds times the download of a file's first bytes. Each connection reuses one
// buffer, so together they take as much memory as the array of read-bulk.
func (d download) seconds(ctx context.Context, url string, bytes int) (float64, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: d.connections}}
	defer client.CloseIdleConnections()
	memory := make([]byte, d.connections*d.partSize)
	for page := 0; page < len(memory); page += 4096 {
		memory[page] = 1
	}

	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for connection := range d.connections {
		group.Go(func() error {
			first := connection * d.partSize
			for offset := first; offset < bytes; offset += len(memory) {
				part := memory[first:][:min(d.partSize, bytes-offset)]
				if err := downloadPart(ctx, client, url, part, offset); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return time.Since(began).Seconds(), err
}

func downloadPart(ctx context.Context, client *http.Client, url string, part []byte, offset int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+len(part)-1))
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode == http.StatusPartialContent {
		_, err = io.ReadFull(response.Body, part)
	} else {
		err = fmt.Errorf("%s: the server answered %s", url, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
