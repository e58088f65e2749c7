package promql

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/util/strutil"
)

// tokens yields the query's tokens, without comments, up to its end or the first that is malformed.
func tokens(query string) iter.Seq[parser.Item] {
	return func(yield func(parser.Item) bool) {
		lexer := parser.Lex(withPlainNames(query))
		var item parser.Item
		for {
			lexer.NextItem(&item)
			if item.Typ == parser.EOF || item.Typ == parser.ERROR {
				return
			}
			item.Val = query[item.Pos:][:len(item.Val)]
			if item.Typ != parser.COMMENT && !yield(item) {
				return
			}
		}
	}
}

// withPlainNames puts underscores for the dots and non-ASCII letters of names such as http.requests,
// which newer upstreams accept unquoted and the public lexer does not. Positions stay as they are.
func withPlainNames(query string) string {
	text := []byte(query)
	inWord, inName := false, false
	for i, c := range text {
		isLetter := c >= utf8.RuneSelf || c == '_' || unicode.IsLetter(rune(c))
		if !inWord {
			inName = isLetter
		}
		inWord = isLetter || c == '.' || unicode.IsDigit(rune(c)) || inName && c == ':'
		if c >= utf8.RuneSelf || c == '.' && inName {
			text[i] = '_'
		}
	}
	return string(text)
}

// Takes reports whether the query is prism's to answer: whether it has a prism call, a `prism`
// matcher or a metric that prism serves. It never parses, so other dialects pass unharmed.
func (e *Engine) Takes(query string) bool {
	if len(e.opts.Served) == 0 && !strings.Contains(query, functionLabel) {
		return false
	}
	var previous, beforePrevious parser.Item
	inBraces := false
	for item := range tokens(query) {
		switch item.Typ {
		case parser.LEFT_PAREN:
			// A misspelt name is taken too, for an error that lists the right ones.
			if previous.Typ == parser.IDENTIFIER && strings.HasPrefix(previous.Val, functionPrefix) {
				return true
			}
		case parser.LEFT_BRACE:
			if functionNamed(previous.Val) != nil {
				return true
			}
			inBraces = true
		case parser.RIGHT_BRACE:
			inBraces = false
		case parser.IDENTIFIER, parser.METRIC_IDENTIFIER:
			if !inBraces && e.serves(item.Val) {
				return true
			}
		case parser.STRING:
			if inBraces && e.takesMatcher(beforePrevious, previous, item) {
				return true
			}
		}
		beforePrevious, previous = previous, item
	}
	return false
}

// takesMatcher judges a string in braces by the two tokens before it.
func (e *Engine) takesMatcher(label, operator, value parser.Item) bool {
	switch operator.Typ {
	case parser.LEFT_BRACE, parser.COMMA:
		return e.serves(unquoted(value))
	case parser.EQL, parser.EQL_REGEX:
		name, isRegexp := unquoted(label), operator.Typ == parser.EQL_REGEX
		return namesFunction(name, isRegexp, unquoted(value)) || name == metricNameLabel && e.serves(unquoted(value))
	}
	return false
}

func unquoted(item parser.Item) string {
	if item.Typ != parser.STRING {
		return item.Val
	}
	text, _ := strutil.Unquote(item.Val) // A malformed string names nothing.
	return text
}

// withoutCallBraces turns `prism_forecast{…}(` into `prism_forecast(`. It overwrites the braces
// with spaces, so that positions in messages still hold.
func withoutCallBraces(query string) (string, error) {
	text := []byte(query)
	var previous parser.Item
	function, opened := "", 0
	for item := range tokens(query) {
		switch {
		case item.Typ == parser.LEFT_BRACE && functionNamed(previous.Val) != nil:
			function, opened = previous.Val, int(item.Pos)
		case function != "" && previous.Typ == parser.RIGHT_BRACE:
			if item.Typ != parser.LEFT_PAREN {
				return "", mangledCallError(function)
			}
			for i := opened; i < int(item.Pos); i++ {
				if text[i] != '\n' {
					text[i] = ' '
				}
			}
			function = ""
		}
		previous = item
	}
	if function != "" {
		return "", mangledCallError(function)
	}
	return string(text), nil
}

func mangledCallError(function string) error {
	return fmt.Errorf("%[1]s is a function, but here it has label matchers and no arguments, as Grafana's ad hoc filters "+
		"leave a call that they do not know; put braces after the name, as in %[1]s{}(…), and the call survives them", function)
}

// withCallBraces is the query with every prism call in the braces spelling.
func withCallBraces(query string) string {
	var text strings.Builder
	var previous parser.Item
	copied := 0
	for item := range tokens(query) {
		if item.Typ == parser.LEFT_PAREN && functionNamed(previous.Val) != nil {
			text.WriteString(query[copied:item.Pos] + "{}")
			copied = int(item.Pos)
		}
		previous = item
	}
	return text.String() + query[copied:]
}

// nestsBeyond reports whether the syntax tree could be deeper than the limit. Chains of operators
// and of subqueries nest just as parentheses do, and parsing them takes quadratic time.
func nestsBeyond(query string, limit int) bool {
	var opened []int
	depth := 0
	inBraces := false
	for item := range tokens(query) {
		switch {
		case item.Typ == parser.LEFT_BRACE || item.Typ == parser.RIGHT_BRACE:
			inBraces = item.Typ == parser.LEFT_BRACE
		case inBraces:
		case item.Typ == parser.LEFT_PAREN:
			opened = append(opened, depth)
			depth++
		case item.Typ == parser.RIGHT_PAREN && len(opened) > 0:
			depth, opened = opened[len(opened)-1], opened[:len(opened)-1]
		case item.Typ.IsOperator() || item.Typ == parser.LEFT_BRACKET:
			depth++
		}
		if depth > limit {
			return true
		}
	}
	return false
}
