package ipynb

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfnb/perfnb/internal/prose"
	"github.com/perfnb/perfnb/internal/textfile"
)

// maxImage is the size limit of an image beside a notebook, in bytes.
const maxImage = 8 << 20

// image returns the first form that is an image, or nil.
func (d Data) image() []byte {
	for _, mimeType := range slices.Sorted(maps.Keys(d)) {
		if !strings.HasPrefix(mimeType, "image/") {
			continue
		}
		// SVG may be stored either way.
		text := d.Text(mimeType)
		decoded, _ := base64.StdEncoding.DecodeString(text) // What is damaged is no image.
		for _, image := range [][]byte{decoded, []byte(text)} {
			if prose.ImageType(image) != "" {
				return image
			}
		}
	}
	return nil
}

// images returns the cell's attachments that are images, by name.
func (c Cell) images() (images map[string][]byte) {
	var attached map[string]Data
	if json.Unmarshal(c.Attachments, &attached) != nil {
		return nil
	}
	images = map[string][]byte{}
	for name, data := range attached {
		images[name] = data.image()
	}
	return images
}

// AttachImages makes each Markdown cell hold the images that it shows, taking files from dir
// unless that is "". It returns a sentence for each image that it could not get.
func (n *Notebook) AttachImages(dir string) (lacking []string) {
	for i, cell := range n.Cells {
		if cell.Type != MarkdownCell {
			continue
		}
		// Plain names survive scrubbing, which may change an author's own.
		attached := map[string]map[string][]byte{}
		source, notes := n.ReplaceImages(i, string(cell.Source), dir, func(image []byte) string {
			name := fmt.Sprint("image-", len(attached)+1, path.Ext(prose.ImageFile(image)))
			attached[name] = map[string][]byte{prose.ImageType(image): image}
			return "attachment:" + name
		})
		n.Cells[i].Source, n.Cells[i].Attachments, lacking = Text(source), nil, append(lacking, notes...)
		if len(attached) > 0 {
			n.Cells[i].Attachments, _ = json.Marshal(attached) // Bytes always encode.
		}
	}
	return lacking
}

// ReplaceImages gives a new address to each image in some Markdown of the ith cell.
func (n *Notebook) ReplaceImages(i int, markdown, dir string, address func(image []byte) string) (replaced string, lacking []string) {
	pasted := n.Cells[i].images()
	replaced = prose.ReplaceImages(markdown, func(name string) string {
		if image := pasted[name]; image != nil {
			return address(image)
		}
		image, err := readImage(dir, name)
		if err == nil {
			return address(image)
		}
		lacking = append(lacking, fmt.Sprintf("The report lacks the image %s of cell %d: %v. Paste it into the cell, or put it beside the notebook.", name, i+1, err))
		return ""
	})
	return replaced, lacking
}

func readImage(dir, name string) ([]byte, error) {
	if dir == "" || filepath.IsAbs(name) {
		return nil, errors.New("it is not beside the notebook")
	}
	file := filepath.Join(dir, name)
	if info, err := os.Stat(file); err != nil {
		return nil, textfile.WithoutPath(err)
	} else if !info.Mode().IsRegular() || info.Size() > maxImage {
		return nil, fmt.Errorf("it is not a file of at most %d MiB", maxImage>>20)
	}
	image, err := os.ReadFile(file)
	if err == nil && prose.ImageType(image) == "" {
		err = errors.New("it is not PNG, JPEG, GIF, WebP or SVG")
	}
	return image, textfile.WithoutPath(err)
}
