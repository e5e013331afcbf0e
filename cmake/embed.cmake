# usage: cmake -DDIRECTORY=... -DOUTPUT=... -P embed.cmake
# Writes the source of `troupe::observe::page_files`, with every file in DIRECTORY. `<!-- include NAME -->` in one
# stands for the file of that name.

file(GLOB names RELATIVE ${DIRECTORY} ${DIRECTORY}/*)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${DIRECTORY}/${name} content)
  string(REGEX MATCHALL "<!-- include [a-z.]+ -->" includes "${content}")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "<!-- include (.+) -->" "\\1" part "${include}")
    file(READ ${DIRECTORY}/${part} text)
    string(REPLACE "${include}" "${text}" content "${content}")
  endforeach()
  string(APPEND entries "      {\"${name}\", R\"page_file(${content})page_file\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"observe/http/page_files.hpp\"

std::span<const troupe::observe::page_file> troupe::observe::page_files() {
  static constexpr page_file files[]{
${entries}  };
  return files;
}
")
