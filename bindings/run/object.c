#define _GNU_SOURCE
#include "object.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool is_program(object o) {
    return o->l_name[0] == '\0';
}

const char *object_path(object o) {
    static char program[PATH_MAX];
    if (!is_program(o)) {
        return o->l_name;
    }
    if (program[0] == '\0' && readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        return "the program";
    }
    return program;
}

static const ElfW(Dyn) * dynamic_entry(object o, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = o->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry;
        }
    }
    return NULL;
}

static const void *dynamic_table(object o, ElfW(Sxword) tag) {
    const ElfW(Dyn) *entry = dynamic_entry(o, tag);
    if (!entry) {
        return NULL;
    }
    /* The loader turns these offsets into addresses, except where the section is read-only. */
    ElfW(Addr) address = entry->d_un.d_ptr;
    return (const void *)(address < o->l_addr ? o->l_addr + address : address);
}

static const char *object_soname(object o) {
    const ElfW(Dyn) *entry = dynamic_entry(o, DT_SONAME);
    if (!entry) {
        return file_name(o->l_name);
    }
    return (const char *)dynamic_table(o, DT_STRTAB) + entry->d_un.d_val;
}

static bool is_same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static bool needs_match(object o, bool (*matches)(const char *needed, const char *name), const char *name) {
    const char *names = dynamic_table(o, DT_STRTAB);
    for (const ElfW(Dyn) *entry = o->l_ld; names && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && matches(file_name(names + entry->d_un.d_val), name)) {
            return true;
        }
    }
    return false;
}

bool object_needs(object o, const char *start) {
    return needs_match(o, starts_with, start);
}

bool object_links(object o, object library) {
    return needs_match(o, is_same, object_soname(library)) || needs_match(o, is_same, file_name(library->l_name));
}

/* The start of DT_GNU_HASH. The filter is followed by the buckets, and those by a hash for each symbol. */
struct hash_table {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_size;
    uint32_t filter_shift;
    ElfW(Addr) filter[];
};

bool object_exports(object o, const char *symbol) {
    const struct hash_table *table = dynamic_table(o, DT_GNU_HASH);
    if (!table || table->bucket_count == 0) {
        return false;
    }
    const char *names = dynamic_table(o, DT_STRTAB);
    const ElfW(Sym) *symbols = dynamic_table(o, DT_SYMTAB);
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_size);
    const uint32_t *hashes = buckets + table->bucket_count;

    uint32_t hash = 5381;
    for (const char *c = symbol; *c; c++) {
        hash = hash * 33 + (unsigned char)*c;
    }
    for (uint32_t i = buckets[hash % table->bucket_count]; i != 0; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, symbol) == 0) {
            return true;
        }
        bool ends_bucket = hashes[i - table->first_symbol] & 1;
        if (ends_bucket) {
            break;
        }
    }
    return false;
}

bool object_mentions(object o, bool (*test)(const char *symbol)) {
    const char *names = dynamic_table(o, DT_STRTAB);
    const ElfW(Dyn) *size = dynamic_entry(o, DT_STRSZ);
    if (!names || !size) {
        return false;
    }
    for (const char *name = names; name < names + size->d_un.d_val; name += strlen(name) + 1) {
        if (test(name)) {
            return true;
        }
    }
    return false;
}

static bool fits(size_t offset, size_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

/* The loader never reads section headers, so they may be missing or wrong in a file that runs. */
static bool rodata_has_string(const char *file, size_t size, const char *text) {
    static const char rodata[] = ".rodata";
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)file;
    if (!fits(header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)), size) || header->e_shstrndx >= header->e_shnum) {
        return false;
    }
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file + header->e_shoff);
    for (const ElfW(Shdr) *section = sections; section < sections + header->e_shnum; section++) {
        size_t name = sections[header->e_shstrndx].sh_offset + section->sh_name;
        if (fits(name, sizeof rodata, size) && memcmp(file + name, rodata, sizeof rodata) == 0) {
            return fits(section->sh_offset, section->sh_size, size) &&
                   memmem(file + section->sh_offset, section->sh_size, text, strlen(text) + 1);
        }
    }
    return false;
}

bool object_has_string(object o, const char *text) {
    int descriptor = open(object_path(o), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    off_t size = lseek(descriptor, 0, SEEK_END);
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED) {
        return false;
    }
    bool found = rodata_has_string(file, size, text);
    munmap(file, size);
    return found;
}

/* Returns the length of the $ORIGIN with which a folder starts, or 0. */
static int origin_length(const char *folder) {
    if (starts_with(folder, "${ORIGIN}")) {
        return strlen("${ORIGIN}");
    }
    return starts_with(folder, "$ORIGIN") ? strlen("$ORIGIN") : 0;
}

bool object_finds(object o, const char *library, char path[PATH_MAX]) {
    const ElfW(Dyn) *entry = dynamic_entry(o, DT_RUNPATH);
    if (!entry) {
        entry = dynamic_entry(o, DT_RPATH);
    }
    if (!entry) {
        return false;
    }
    const char *origin = object_path(o);
    const char *folder = (const char *)dynamic_table(o, DT_STRTAB) + entry->d_un.d_val;
    while (*folder) {
        int length = strcspn(folder, ":");
        int skipped = origin_length(folder);
        int inserted = skipped ? file_name(origin) - origin : 0;
        snprintf(path, PATH_MAX, "%.*s%.*s/%s", inserted, origin, length - skipped, folder + skipped, library);
        if (length > 0 && access(path, R_OK) == 0) {
            return true;
        }
        folder += length + (folder[length] == ':');
    }
    return false;
}
