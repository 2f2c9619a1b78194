// One tree for every kind of body. Nodes live in the arena that they were parsed into, and point
// into the parsed bytes.
//
//   JSON        as it stands
//   JSON Lines  a list of its texts
//   events      a list of objects with "event", "id", "retry", "data" and "#comment"; the lines of
//               "data" are joined. An event that lacks its closing blank line is an item too
//   form        an object of strings
//   multipart   an object by part name, else by position. A part is an object of its headers, as
//               "@content-type" in lower case, and one member without a name: its content
//   XML         an object with one member, the root element. An element without attributes or
//               child elements is a string; any other is an object of its attributes ("@id"), its
//               child elements, and its texts, which have no name. Texts are trimmed. Comments,
//               the prolog and xmlns attributes are left out. An instruction inside the root is a
//               string such as "?php". The text of an xsi:type is resolved, as keys are
//   HTML        a list. An element is an object, named by its tag, of its attributes and, unless it
//               is void, one list without a name: its children. A text is a string without a name,
//               with runs of white space as one space and none at its ends; a blank one is left
//               out. In pre, textarea, script and style each line that is not blank is a text of
//               its own, which keeps its spaces; script and style lose those at its ends. A script
//               that is JSON is one text. "#comment" and "#doctype" are strings
//   text        a list of lines, each with its line break
//   archive     an object of its members' contents, by path. A folder is null, and a link is a
//               string. Dates, owners and modes are left out
//   binary      bytes
#pragma once

#include "core/message/message.h"
#include "decode/document/node.h"

// Tells the kind from `content_type`, which may be absent, and from the bytes. What does not parse
// as its kind, or passes a limit on depth or size, is text or binary. `limit` bounds the bytes that
// archives unpack to, in all. Never NULL: no bytes give a null of CONTENT_EMPTY. No tree is
// deeper than 1,100 levels, so recursion over one is safe.
Node *document_parse(Arena *arena, Span content_type, Span bytes, size_t limit);

// `bytes` as lines, whatever they hold. The four millionth line holds all the rest.
Node *document_parse_text(Arena *arena, Span bytes);
