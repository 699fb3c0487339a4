// Package javaname turns the JVM's names into those of Java source.
package javaname

import "strings"

var elementTypes = map[string]string{"B": "byte", "C": "char", "D": "double", "F": "float", "I": "int", "J": "long", "S": "short", "Z": "boolean"}

// Class spells a class as Java source does: "[Ljava/lang/Object;" is
// "java.lang.Object[]".
func Class(symbol string) string {
	name := strings.TrimLeft(symbol, "[")
	dimensions := len(symbol) - len(name)
	if primitive, ok := elementTypes[name]; ok && dimensions > 0 {
		name = primitive
	} else if dimensions > 0 {
		name = strings.TrimSuffix(strings.TrimPrefix(name, "L"), ";")
	}
	return strings.ReplaceAll(name, "/", ".") + strings.Repeat("[]", dimensions)
}

// Parameters turns "(I[Ljava/lang/String;)V" into "(int, String[])".
func Parameters(descriptor string) string {
	list, _, ok := strings.Cut(strings.TrimPrefix(descriptor, "("), ")")
	if !ok {
		return ""
	}
	text := append(make([]byte, 0, 128), '(')
	for list != "" {
		element := strings.TrimLeft(list, "[")
		dimensions := len(list) - len(element)
		var name string
		if class, ok := strings.CutPrefix(element, "L"); ok || element == "" {
			name, list, _ = strings.Cut(class, ";")
			name = name[strings.LastIndexByte(name, '/')+1:]
		} else {
			name, list = elementTypes[element[:1]], element[1:]
		}
		if text = append(append(text, name...), strings.Repeat("[]", dimensions)...); list != "" {
			text = append(text, ", "...)
		}
	}
	return string(append(text, ')'))
}
