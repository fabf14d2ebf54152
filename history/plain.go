package history

// plain scans the events that make up nearly all of any history: on one line,
// with integers, nulls, simple words and flat lists of those as their values.
// Decoding through reflection takes several times longer than checking does.
// It judges nothing: whatever it does not recognize goes to record.decode.
type plain struct {
	text []byte
	at   int
	edn  bool
	// out gains each value as canonical JSON.
	out []byte
}

// scanPlain sets the record from the map that text begins with and returns the
// map's length, or 0 if it is not a plain one.
func (r *record) scanPlain(text []byte) int {
	r.reset()
	p := plain{text: text, at: 1, out: r.scratch}
	p.spaces()
	p.edn = p.peek() == ':'
	for more := true; more; more = p.separator('}') {
		f, ok := p.name()
		from := len(p.out)
		if !ok || f == fieldFormat || !p.value() {
			return 0
		}
		r.scratch = p.out
		r.set(f, from)
	}
	if !p.take('}') {
		return 0
	}
	return p.at
}

func (p *plain) peek() byte {
	if p.at < len(p.text) {
		return p.text[p.at]
	}
	return 0
}

func (p *plain) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

func (p *plain) spaces() {
	for p.take(' ') {
	}
}

// separator reports whether another item follows in what closer ends.
func (p *plain) separator(closer byte) bool {
	from := p.at
	p.spaces()
	comma := p.take(',')
	p.spaces()
	return comma || p.edn && p.at > from && p.peek() != closer
}

// word takes a lower-case name.
func (p *plain) word() []byte {
	from, at := p.at, p.at
	for ; at < len(p.text); at++ {
		if c := p.text[at]; c-'a' > 'z'-'a' && (at == from || c != '-' && c != '_' && c-'0' > 9) {
			break
		}
	}
	p.at = at
	return p.text[from:at]
}

func (p *plain) name() (field, bool) {
	if p.edn && !p.take(':') || !p.edn && !p.take('"') {
		return 0, false
	}
	name := p.word()
	ok := p.edn && p.take(' ') || !p.edn && p.take('"') && p.take(':')
	p.spaces()
	return fieldNamed(name), ok && len(name) > 0
}

func (p *plain) value() bool {
	if !p.take('[') {
		return p.scalar()
	}
	p.out = append(p.out, '[')
	for p.scalar() {
		if !p.separator(']') {
			p.out = append(p.out, ']')
			return p.take(']')
		}
		p.out = append(p.out, ',')
	}
	return false
}

func (p *plain) scalar() bool {
	switch c := p.peek(); {
	case c == '"':
		return p.quoted()
	case c == '-' || c-'0' <= 9:
		return p.integer()
	case p.edn && p.take(':'):
		word := p.word()
		p.out = append(append(append(p.out, '"'), word...), '"')
		return len(word) > 0
	}
	word := p.word()
	p.out = append(p.out, "null"...)
	return p.edn && string(word) == "nil" || !p.edn && string(word) == "null"
}

func (p *plain) quoted() bool {
	for at := p.at + 1; at < len(p.text); at++ {
		switch c := p.text[at]; {
		case c == '"':
			p.out, p.at = append(p.out, p.text[p.at:at+1]...), at+1
			return true
		case c < ' ' || c > '~' || c == '\\':
			return false
		}
	}
	return false
}

func (p *plain) integer() bool {
	from := p.at
	p.take('-')
	first, at := p.at, p.at
	for at < len(p.text) && p.text[at]-'0' <= 9 {
		at++
	}
	p.out, p.at = append(p.out, p.text[from:at]...), at
	// EDN's decoder refuses what may not fit in 64 bits.
	const safeDigits = 18
	return at > first && (p.text[first] != '0' || at == from+1) && (!p.edn || at-first <= safeDigits)
}
