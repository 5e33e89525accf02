#include "sim_core/fmi/package/belongings.hpp"

#include <cstdlib>
#include <cstring>
#include <map>
#include <span>
#include <string_view>

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim_core/fmi/package/binary.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers.
namespace twind::fmi {
namespace {

// Keys that are kept here are numbered from this, far above those of the C library.
constexpr pthread_key_t kFirstKey = 1U << 20U;

/// Where a loaded library holds the address of each thing that it takes from others.
std::multimap<std::string_view, Elf64_Addr> imports_of(void* handle) {
  std::multimap<std::string_view, Elf64_Addr> imports;
  const link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return imports;
  std::map<Elf64_Sxword, Elf64_Addr> dynamic;
  for (const Elf64_Dyn* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry)
    dynamic[entry->d_tag] = entry->d_un.d_ptr;
  const auto address = [&](Elf64_Sxword tag) {
    return dynamic[tag] < map->l_addr ? dynamic[tag] + map->l_addr : dynamic[tag];
  };
  const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(address(DT_SYMTAB));
  const auto* const names = reinterpret_cast<const char*>(address(DT_STRTAB));
  for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const std::span relocations(reinterpret_cast<const Elf64_Rela*>(address(table)),
                                dynamic[size] / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0)
        imports.emplace(names + symbol.st_name, map->l_addr + relocation.r_offset);
    }
  }
  return imports;
}

}  // namespace

struct Belongings::Hooks {
  static Belongings* own() { return Binary::current() ? &Binary::current()->belongings : nullptr; }

  static void* kept(void* block) {
    if (block != nullptr && own() != nullptr && own()->with_memory_) own()->blocks_.insert(block);
    return block;
  }
  static void forget(void* block) {
    if (own() != nullptr) own()->blocks_.erase(block);
  }
  static void* malloc(std::size_t size) { return kept(std::malloc(size)); }
  static char* strdup(const char* text) { return static_cast<char*>(kept(::strdup(text))); }
  static void* realloc(void* block, std::size_t size) {
    forget(block);
    return kept(std::realloc(block, size));
  }

  static const void** value_of(pthread_key_t key) {
    const bool is_ours =
        own() != nullptr && key >= kFirstKey && key - kFirstKey < own()->keys_.size();
    return is_ours ? &own()->keys_[key - kFirstKey] : nullptr;
  }
  static int key_create(pthread_key_t* key, void (*destructor)(void*)) {
    if (own() == nullptr) return pthread_key_create(key, destructor);
    *key = kFirstKey + static_cast<pthread_key_t>(own()->keys_.size());
    own()->keys_.push_back(nullptr);
    return 0;
  }
  static int key_delete(pthread_key_t key) { return key < kFirstKey ? pthread_key_delete(key) : 0; }
  static const void* get_specific(pthread_key_t key) {
    const void** const value = value_of(key);
    return value != nullptr ? *value : pthread_getspecific(key);
  }
  static int set_specific(pthread_key_t key, const void* to) {
    const void** const value = value_of(key);
    if (value == nullptr) return pthread_setspecific(key, to);
    *value = to;
    return 0;
  }
};

void* Belongings::allocate(std::size_t count, std::size_t size) {
  return Hooks::kept(std::calloc(count, size));
}

void Belongings::release(void* block) {
  Hooks::forget(block);
  std::free(block);
}

// Threads of the binary's own would call the hooks with no Binary to go by.
void Belongings::take_over(void* handle, bool with_memory) {
  const auto imports = imports_of(handle);
  if (imports.contains("pthread_create")) return;
  const auto hook = [](auto* function) { return reinterpret_cast<void*>(function); };
  std::map<std::string_view, void*> hooks{{"pthread_key_create", hook(Hooks::key_create)},
                                          {"pthread_key_delete", hook(Hooks::key_delete)},
                                          {"pthread_getspecific", hook(Hooks::get_specific)},
                                          {"pthread_setspecific", hook(Hooks::set_specific)}};
  with_memory_ = with_memory;
  if (with_memory) {
    hooks.insert({{"malloc", hook(Hooks::malloc)},
                  {"calloc", hook(allocate)},
                  {"realloc", hook(Hooks::realloc)},
                  {"strdup", hook(Hooks::strdup)},
                  {"__strdup", hook(Hooks::strdup)},
                  {"free", hook(release)}});
  }
  const auto page = static_cast<Elf64_Addr>(sysconf(_SC_PAGESIZE));
  for (const auto& [name, slot] : imports) {
    const auto ours = hooks.find(name);
    if (ours == hooks.end()) continue;
    if (mprotect(reinterpret_cast<void*>(slot - slot % page), page, PROT_READ | PROT_WRITE) == 0)
      *reinterpret_cast<void**>(slot) = ours->second;
  }
}

Belongings::~Belongings() {
  for (void* const block : blocks_) std::free(block);
}

}  // namespace twind::fmi
// NOLINTEND(performance-no-int-to-ptr)
