package policy

// role is what a part of a result is to the rules.
type role int

const (
	// roleData is structured content.
	roleData role = iota
	// roleText is the text of a block or a resource.
	roleText
	// roleBinary is a base64 blob, image or sound.
	roleBinary
	// roleLabel is a string that the protocol requires, such as a resource's uri.
	roleLabel
	// roleExtra is _meta, and whatever else is not the tool's answer proper.
	roleExtra
)

// eachPart visits the parts of a result that can carry data. One for which visit is false is removed,
// and a block that cannot do without it is replaced by a note.
func eachPart(result *node, visit func(part *node, role role) bool) {
	result.filter(func(_ int, member *node) bool {
		switch {
		case member.key == "isError" && (member.kind == kindTrue || member.kind == kindFalse):
			return true
		case member.key == "resultType" && member.raw == `"complete"`:
			return true
		case member.key == "structuredContent":
			return visit(member, roleData)
		case member.key != "content" || member.kind != kindArray:
			return visit(member, roleExtra)
		}
		member.filter(func(_ int, block *node) bool {
			if !eachBlockPart(block, visit) {
				*block = textBlock(WithheldMark)
			}
			return true
		})
		return true
	})
}

func eachBlockPart(block *node, visit func(*node, role) bool) bool {
	if block.kind != kindObject {
		return visit(block, roleExtra)
	}
	whole := true
	block.filter(func(_ int, member *node) bool {
		isString := member.kind == kindString || member.kind == kindEmbedded
		switch {
		case member.key == "resource":
			whole = eachBlockPart(member, visit) && whole
		case !isString:
			return visit(member, roleExtra)
		case member.key == "type", member.key == "mimeType":
		case member.key == "text":
			whole = visit(member, roleText) && whole
		case member.key == "blob", member.key == "data":
			whole = visit(member, roleBinary) && whole
		case member.key == "uri", member.key == "name":
			whole = visit(member, roleLabel) && whole
		default:
			return visit(member, roleExtra)
		}
		return true
	})
	return whole
}

func textBlock(text string) node {
	return node{kind: kindObject, kids: []node{stringNode("type", "text"), stringNode("text", text)}}
}

// truncate leaves at most size bytes of text and binary content in all, and removes any other part that is larger.
func truncate(result *node, size int) {
	left, cut, hasText, structured := size, false, false, ""
	eachPart(result, func(part *node, role role) bool {
		if role != roleText && role != roleBinary {
			whole := part.json()
			fits := len(whole) <= size || (role == roleLabel && len(whole) <= maxLink)
			if cut = cut || !fits; !fits && role == roleData {
				structured = string(whole)
			}
			return fits
		}
		text := unquote(string(part.json()))
		hasText = hasText || role == roleText
		if len(text) <= left {
			left -= len(text)
			return true
		}
		cut = true
		if role == roleText {
			*part, left = stringNode(part.key, prefix(text, left)), 0
		}
		return role == roleText
	})
	if !cut {
		return
	}
	if result.get("content") == nil {
		result.kids = append(result.kids, node{kind: kindArray, key: "content"})
	}
	content := result.get("content")
	if structured != "" && !hasText {
		content.kids = append(content.kids, textBlock(prefix(structured, left)))
	}
	content.kids = append(content.kids, textBlock("[truncated to "+count(size, "byte")+"]"))
	result.raw, content.raw = "", ""
}
