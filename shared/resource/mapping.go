package resource

import "strconv"

// Encode gives the API's document for a create.
func (d *Declaration) Encode(properties Values) Document {
	return EncodeFields(d.Properties, properties)
}

// Decode reads the API's document back into properties and outputs.
func (d *Declaration) Decode(doc Document) (properties, outputs Values) {
	return decodeFields(d.Properties, doc), decodeFields(d.Outputs, doc)
}

// EncodeFields maps one block. Kinds use it for Local blocks that are the body of another call.
func EncodeFields(fields []Property, block Values) Document {
	doc := Document{}
	for i := range fields {
		if field := &fields[i]; !field.Has(Local) {
			doc.add(field.Path, field.encode(field.orDefault(block[field.Name])))
		}
	}
	return doc
}

func (p *Property) orDefault(value any) any {
	if value == nil {
		return p.Default
	}
	return value
}

func (p *Property) encode(value any) any {
	if value == nil {
		return nil
	}
	switch p.Type {
	case ObjectType:
		value = map[string]any(EncodeFields(p.Fields, AsValues(value)))
	case ListType, MapType:
		value = mapItems(value, p.Item.encode)
	}
	if p.Codec != nil {
		return p.Codec.ToAPI(value)
	}
	return value
}

func decodeFields(fields []Property, doc Document) Values {
	block := Values{}
	for i := range fields {
		field := &fields[i]
		if field.Has(Local|Unread) || field.Retired != "" {
			continue
		}
		if value := field.decode(doc.Get(field.Path)); !IsEmpty(value) {
			block[field.Name] = value
		}
	}
	return block
}

func (p *Property) decode(value any) any {
	if value != nil && p.Codec != nil {
		value = p.Codec.FromAPI(value)
	}
	if value == nil {
		return nil
	}
	switch p.Type {
	case ObjectType:
		return map[string]any(decodeFields(p.Fields, Document(AsValues(value))))
	case ListType, MapType:
		return mapItems(value, p.Item.decode)
	}
	return p.decodeScalar(value)
}

// decodeScalar forgives an API for quoting a number, or for not quoting one.
func (p *Property) decodeScalar(value any) any {
	switch v := value.(type) {
	case string:
		if p.Type == IntType || p.Type == NumberType {
			if n, err := strconv.ParseFloat(v, 64); err == nil {
				return n
			}
			return nil
		}
		if v == "" && len(p.Enum) > 0 { // an SDK's unset enum
			return nil
		}
	case float64:
		if p.Type == StringType {
			return formatNumber(v)
		}
	}
	return value
}

// mapItems converts each item of a list or map, and drops those that become nil.
func mapItems(collection any, convert func(any) any) any {
	switch c := collection.(type) {
	case []any:
		items := make([]any, 0, len(c))
		for _, item := range c {
			if item = convert(item); item != nil {
				items = append(items, item)
			}
		}
		return items
	case map[string]any:
		items := make(map[string]any, len(c))
		for key, item := range c {
			if item = convert(item); item != nil {
				items[key] = item
			}
		}
		return items
	}
	return nil
}

// IsEmpty is true of nil and of a collection without items: no API tells them apart in a read.
func IsEmpty(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	}
	return value == nil
}
