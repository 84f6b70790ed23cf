// Run by japicmp. Takes the two kinds of growth that the API allows out of its findings.
import japicmp.model.JApiChangeStatus

// Users implement the listeners and make orders. Only Latchkey implements the other interfaces and makes the other records.
def usersOwn = ~/.*(Listener|\.Order|\.OrderLine)/

def typesOf = { constructor -> constructor.parameters*.type }

jApiClasses.findAll { !(it.fullyQualifiedName ==~ usersOwn) && it.oldClass.present && it.newClass.present }.each { type ->
  if (type.newClass.get().isInterface()) {
    type.methods.removeIf { it.changeStatus == JApiChangeStatus.NEW }
  } else if (type.newClass.get().classFile.superclass == 'java.lang.Record') {
    // A record may gain components at its end.
    def added = type.constructors.findAll { it.changeStatus == JApiChangeStatus.NEW }.collect(typesOf)
    type.constructors.removeIf { old ->
      old.changeStatus == JApiChangeStatus.REMOVED && added.any { it.take(old.parameters.size()) == typesOf(old) }
    }
  }
}
return jApiClasses
