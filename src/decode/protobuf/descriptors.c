// The field numbers are those of google/protobuf/descriptor.proto.
#include "decode/protobuf/descriptors.h"

#include "core/base/arena.h"

enum {
    ANY_NAME = 1, // of a file, a type, a field, a service or a method
    SET_FILE = 1,
    FILE_PACKAGE = 2,
    FILE_MESSAGE = 4,
    FILE_ENUM = 5,
    FILE_SERVICE = 6,
    TYPE_MEMBER = 2,
    MESSAGE_NESTED = 3,
    MESSAGE_ENUM = 4,
    MESSAGE_OPTIONS = 7,
    OPTION_MAP_ENTRY = 7,
    ENUM_VALUE_NUMBER = 2,
    FIELD_NUMBER = 3,
    FIELD_LABEL = 4,
    FIELD_TYPE = 5,
    FIELD_TYPE_NAME = 6,
    FIELD_OPTIONS = 8,
    OPTION_DEBUG_REDACT = 16,
    LABEL_REPEATED = 3,
    SERVICE_METHOD = 2,
    METHOD_INPUT = 2,
    METHOD_OUTPUT = 3
};

struct ProtobufType {
    Span name;
    GHashTable *members; // by number
    bool is_map_entry;
};

typedef struct {
    Span name; // such as "shop.Orders/Get"
    Span types[2];
} ProtobufMethod;

struct Descriptors {
    Arena arena;
    GHashTable *types; // both by name
    GHashTable *methods;
};

static const Descriptors *in_use;

static void type_clear(void *type) {
    g_hash_table_unref(((ProtobufType *)type)->members);
}

Descriptors *descriptors_new(void) {
    Descriptors *descriptors = g_new(Descriptors, 1);
    *descriptors = (Descriptors){.types = span_table_new(NULL, type_clear),
                                 .methods = span_table_new(NULL, NULL)};
    return descriptors;
}

void descriptors_free(Descriptors *descriptors) {
    if (in_use == descriptors)
        in_use = NULL;
    g_hash_table_unref(descriptors->types);
    g_hash_table_unref(descriptors->methods);
    arena_clear(&descriptors->arena);
    g_free(descriptors);
}

static bool take_numbered(Span *rest, uint32_t number, WireField *field) {
    while (wire_take_field(rest, field)) {
        if (field->number == number)
            return true;
    }
    return false;
}

static WireField field_of(Span message, uint32_t number) {
    WireField field;
    return take_numbered(&message, number, &field) ? field : (WireField){.bytes = SPAN("")};
}

// A reference to a type starts with a dot.
static Span name_at(Span message, uint32_t number) {
    Span name = field_of(message, number).bytes;
    return span_is_utf8(name) ? span_from(name, span_at(name, 0) == '.') : SPAN("");
}

static Span name_within(Descriptors *descriptors, Span outer, const char *joint, Span item) {
    GString *name = g_string_new_len(outer.ptr, (gssize)outer.len);
    span_append(g_string_append(name, outer.len ? joint : ""), name_at(item, ANY_NAME));
    return arena_adopt(&descriptors->arena, name);
}

static ProtobufMember read_field(Span field) {
    static const ProtobufKind kinds[] = {
        PROTOBUF_BYTES,    PROTOBUF_DOUBLE,   PROTOBUF_FLOAT,   PROTOBUF_INT,   PROTOBUF_UINT,
        PROTOBUF_INT,      PROTOBUF_FIXED64,  PROTOBUF_FIXED32, PROTOBUF_BOOL,  PROTOBUF_TEXT,
        PROTOBUF_MESSAGE,  PROTOBUF_MESSAGE,  PROTOBUF_BYTES,   PROTOBUF_UINT,  PROTOBUF_ENUM,
        PROTOBUF_SFIXED32, PROTOBUF_SFIXED64, PROTOBUF_ZIGZAG,  PROTOBUF_ZIGZAG};
    uint64_t type = field_of(field, FIELD_TYPE).bits;
    Span type_name = name_at(field, FIELD_TYPE_NAME);
    return (ProtobufMember){
        name_at(field, ANY_NAME),
        span_equal(type_name, SPAN("google.protobuf.Timestamp"))
            ? PROTOBUF_TIMESTAMP
            : kinds[type < G_N_ELEMENTS(kinds) ? type : 0],
        type_name, field_of(field, FIELD_LABEL).bits == LABEL_REPEATED,
        field_of(field_of(field, FIELD_OPTIONS).bytes, OPTION_DEBUG_REDACT).bits != 0};
}

static ProtobufType *add_type(Descriptors *descriptors, Span outer, Span bytes, bool is_enum) {
    ProtobufType *type = arena_new(&descriptors->arena, ProtobufType, 1);
    *type = (ProtobufType){name_within(descriptors, outer, ".", bytes),
                           g_hash_table_new(NULL, NULL), false};
    g_hash_table_replace(descriptors->types, &type->name, type);
    for (WireField item; take_numbered(&bytes, TYPE_MEMBER, &item);) {
        ProtobufMember *member = arena_new(&descriptors->arena, ProtobufMember, 1);
        *member = is_enum ? (ProtobufMember){.name = name_at(item.bytes, ANY_NAME)}
                          : read_field(item.bytes);
        uint64_t number = field_of(item.bytes, is_enum ? ENUM_VALUE_NUMBER : FIELD_NUMBER).bits;
        if (member->name.len)
            g_hash_table_insert(type->members, GUINT_TO_POINTER((uint32_t)number), member);
    }
    return type;
}

// Of a file, at depth 0, or else of a message. Returns how many messages it declares.
static size_t add_types(Descriptors *descriptors, Span outer, Span bytes, unsigned depth) {
    size_t count = 0;
    for (WireField item; depth < PROTOBUF_MAX_DEPTH && wire_take_field(&bytes, &item);) {
        if (item.number == (depth ? MESSAGE_ENUM : FILE_ENUM))
            add_type(descriptors, outer, item.bytes, true);
        if (item.number != (depth ? MESSAGE_NESTED : FILE_MESSAGE))
            continue;
        ProtobufType *type = add_type(descriptors, outer, item.bytes, false);
        type->is_map_entry =
            field_of(field_of(item.bytes, MESSAGE_OPTIONS).bytes, OPTION_MAP_ENTRY).bits;
        count += 1 + add_types(descriptors, type->name, item.bytes, depth + 1);
    }
    return count;
}

static void add_service(Descriptors *descriptors, Span package, Span bytes) {
    Span service = name_within(descriptors, package, ".", bytes);
    for (WireField item; take_numbered(&bytes, SERVICE_METHOD, &item);) {
        ProtobufMethod *method = arena_new(&descriptors->arena, ProtobufMethod, 1);
        *method = (ProtobufMethod){
            name_within(descriptors, service, "/", item.bytes),
            {name_at(item.bytes, METHOD_INPUT), name_at(item.bytes, METHOD_OUTPUT)}};
        g_hash_table_replace(descriptors->methods, &method->name, method);
    }
}

// protobuf.js names a type as its .proto does, within the scope that refers to it.
static void resolve(const Descriptors *descriptors, Span scope, Span *name) {
    if (!name->len || g_hash_table_contains(descriptors->types, name))
        return;
    g_autoptr(GString) full = g_string_new(NULL);
    for (size_t end = scope.len; end; end--) {
        if (end < scope.len && scope.ptr[end] != '.')
            continue;
        span_append(g_string_truncate(full, 0), span_slice(scope, 0, end));
        span_append(g_string_append_c(full, '.'), *name);
        Span key = span_of_buffer(full);
        const ProtobufType *type = g_hash_table_lookup(descriptors->types, &key);
        if (type) {
            *name = type->name;
            return;
        }
    }
}

static void resolve_all(const Descriptors *descriptors) {
    GHashTableIter each, members;
    g_hash_table_iter_init(&each, descriptors->types);
    for (void *name, *type; g_hash_table_iter_next(&each, &name, &type);) {
        g_hash_table_iter_init(&members, ((ProtobufType *)type)->members);
        for (void *member; g_hash_table_iter_next(&members, NULL, &member);)
            resolve(descriptors, *(Span *)name, &((ProtobufMember *)member)->type_name);
    }
    g_hash_table_iter_init(&each, descriptors->methods);
    for (void *name, *method; g_hash_table_iter_next(&each, &name, &method);) {
        for (int side = 0; side < 2; side++)
            resolve(descriptors, *(Span *)name, &((ProtobufMethod *)method)->types[side]);
    }
}

bool descriptors_add(Descriptors *descriptors, Span bytes) {
    if (!wire_is_message(bytes))
        return false;
    size_t count = 0;
    bytes = arena_copy(&descriptors->arena, bytes);
    for (WireField file; take_numbered(&bytes, SET_FILE, &file);) {
        Span package = name_at(file.bytes, FILE_PACKAGE);
        count += add_types(descriptors, package, file.bytes, 0);
        for (WireField service; take_numbered(&file.bytes, FILE_SERVICE, &service);)
            add_service(descriptors, package, service.bytes);
    }
    resolve_all(descriptors);
    return count > 0;
}

void descriptors_use(const Descriptors *descriptors) {
    in_use = descriptors;
}

const ProtobufType *protobuf_type_named(Span name) {
    return in_use && name.len ? g_hash_table_lookup(in_use->types, &name) : NULL;
}

// Twirp and gateways put a prefix before the service.
const ProtobufType *protobuf_type_of_call(Span path, bool of_answer) {
    size_t start = in_use ? path.len : 0;
    for (unsigned slashes = 0; start && (slashes += path.ptr[start - 1] == '/') < 2;)
        start--;
    Span name = span_from(path, start);
    const ProtobufMethod *method = in_use ? g_hash_table_lookup(in_use->methods, &name) : NULL;
    return method ? protobuf_type_named(method->types[of_answer]) : NULL;
}

const ProtobufMember *protobuf_member(const ProtobufType *type, uint32_t number) {
    return type ? g_hash_table_lookup(type->members, GUINT_TO_POINTER(number)) : NULL;
}

bool protobuf_type_is_map_entry(const ProtobufType *type) {
    return type && type->is_map_entry;
}

bool protobuf_type_is_any(const ProtobufType *type) {
    return type && span_equal(type->name, SPAN("google.protobuf.Any"));
}
