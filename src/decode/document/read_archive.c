// zip, tar and compressed files, by libarchive.
#include "decode/document/archive.h"

#include "decode/document/archive_library.h"
#include "decode/document/node.h"

#include <locale.h>

enum {
    MEMBER_COST = 128, // bytes, so that empty members count towards the limit too
    TAR_MAGIC_AT = 257
};

// The ARCHIVE_FILTER that unpacks `bytes`, or -1 if they are no archive.
static int filter_for(Span bytes) {
    static const struct {
        Span magic;
        size_t at;
        int filter;
    } signs[] = {{SPAN_CONSTANT("PK\3\4"), 0, ARCHIVE_FILTER_NONE},
                 {SPAN_CONSTANT("PK\5\6"), 0, ARCHIVE_FILTER_NONE},
                 {SPAN_CONSTANT("\x1f\x8b\x08"), 0, ARCHIVE_FILTER_GZIP},
                 {SPAN_CONSTANT("\x28\xb5\x2f\xfd"), 0, ARCHIVE_FILTER_ZSTD},
                 {SPAN_CONSTANT("\xfd\x37zXZ\0"), 0, ARCHIVE_FILTER_XZ},
                 {SPAN_CONSTANT("1AY&SY"), 4, ARCHIVE_FILTER_BZIP2},
                 {SPAN_CONSTANT("ustar"), TAR_MAGIC_AT, ARCHIVE_FILTER_NONE}};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (span_at(bytes, signs[i].at) == signs[i].magic.ptr[0] &&
            span_starts_with(span_from(bytes, signs[i].at), signs[i].magic))
            return signs[i].filter;
    }
    return -1;
}

bool bytes_are_archive(Span bytes) {
    return filter_for(bytes) >= 0;
}

static bool spend(size_t *room, size_t bytes) {
    bool fits = bytes <= *room;
    *room -= MIN(bytes, *room);
    return fits;
}

static bool add_member(Arena *arena, Node *members, struct archive *archive,
                       struct archive_entry *entry, size_t *room) {
    Span path = arena_copy(arena, span_of_string(libarchive()->entry_pathname(entry)));
    const char *symlink = libarchive()->entry_symlink(entry);
    Span link =
        arena_copy(arena, span_of_string(symlink ? symlink : libarchive()->entry_hardlink(entry)));
    if (!path.ptr || !spend(room, MEMBER_COST + path.len + link.len))
        return false;
    g_autoptr(GString) content = g_string_new(NULL);
    char block[16 * 1024];
    for (la_ssize_t len; (len = libarchive()->read_data(archive, block, sizeof block));) {
        if (len < 0 || !spend(room, (size_t)len))
            return false;
        g_string_append_len(content, block, len);
    }
    NodeKind kind = link.len                                          ? NODE_STRING
                    : libarchive()->entry_filetype(entry) == AE_IFDIR ? NODE_NULL
                                                                      : NODE_BYTES;
    Node *member = node_add(arena, members, kind, CONTENT_ARCHIVE, path);
    member->text = link;
    member->raw = kind == NODE_BYTES ? arena_adopt(arena, g_steal_pointer(&content))
                                     : span_slice(members->raw, 0, 0);
    return true;
}

static Node *read_members(Arena *arena, struct archive *archive, Span bytes, size_t *room) {
    Node *members = node_new_root(arena, NODE_OBJECT, CONTENT_ARCHIVE, bytes);
    struct archive_entry *entry = NULL;
    size_t limit = MAX(*room, bytes.len);
    int status;
    while ((status = libarchive()->read_next_header(archive, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        bool is_packed = libarchive()->filter_code(archive, 0) != ARCHIVE_FILTER_NONE;
        if ((is_packed && (size_t)libarchive()->filter_bytes(archive, 0) > limit) ||
            !add_member(arena, members, archive, entry, room))
            return NULL;
    }
    // Whatever starts with a block of zeros passes for an empty tar.
    bool is_real = members->count || libarchive()->format(archive) == ARCHIVE_FORMAT_ZIP;
    return status == ARCHIVE_EOF && is_real ? members : NULL;
}

Node *read_archive(Arena *arena, Span bytes, size_t *room) {
    int filter = filter_for(bytes);
    if (filter < 0)
        return NULL;
    // libarchive gives paths in the locale's charset, and none where that lacks a letter.
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    struct archive *archive = libarchive()->read_new();
    libarchive()->read_support_format_tar(archive);
    if (filter == ARCHIVE_FILTER_NONE)
        libarchive()->read_support_format_zip(archive);
    else
        libarchive()->read_support_format_raw(archive);
    // One named filter, since libarchive would unpack any number with no limit on those between.
    // It answers with a warning where it would run another program.
    bool opened = (filter == ARCHIVE_FILTER_NONE ||
                   libarchive()->read_append_filter(archive, filter) == ARCHIVE_OK) &&
                  libarchive()->read_open_memory(archive, bytes.ptr, bytes.len) == ARCHIVE_OK;
    Node *members = opened ? read_members(arena, archive, bytes, room) : NULL;
    libarchive()->read_free(archive);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return members;
}
