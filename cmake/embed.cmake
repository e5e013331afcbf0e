# usage: cmake -DDIRECTORY=... -DOUTPUT=... -P embed.cmake
# Writes the source of `troupe::observe::page_files`, with every file in DIRECTORY.

file(GLOB names RELATIVE ${DIRECTORY} ${DIRECTORY}/*)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${DIRECTORY}/${name} content)
  string(APPEND entries "      {\"${name}\", R\"page_file(${content})page_file\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"observe/http/page_files.hpp\"

std::span<const troupe::observe::page_file> troupe::observe::page_files() {
  static constexpr page_file files[]{
${entries}  };
  return files;
}
")
