// Calls the copies of answers.cpp.
bool check_plain();
bool check_flagged();

int main() {
  bool is_right = check_plain();
#if defined(WITH_FLAGGED)
  is_right &= check_flagged();
#endif
  return is_right ? 0 : 1;
}
