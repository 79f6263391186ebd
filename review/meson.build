review_sources = files(
  'apply.c',
  'choice.c',
  'diff.c',
  'digest.c',
  'ignored.c',
  'pager.c',
  'patch.c',
  'review.c',
  'scope.c',
  'sensitive.c',
  'status.c',
  'text.c',
)
